"""The third step of a recall: rank the scanned memories and deduplicate them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from memories.search.scan import ScanResult
from retrieval.query.entities import named_entities
from retrieval.query.plan import SearchPlan
from retrieval.query.speakers import named_speakers
from retrieval.ranking.bearing import bearing
from retrieval.ranking.candidates import Pool, best_rows, gather
from retrieval.ranking.diversify import Arrangement, arrange
from retrieval.ranking.entities import entity_match
from retrieval.ranking.rank import Ranking, rank, total
from retrieval.ranking.rerank import is_worth_reranking, rerank, texts_to_read
from retrieval.ranking.signals import measure
from retrieval.ranking.updates import prefer_later
from retrieval.results.load import Chosen
from retrieval.trace import Stage, Trace
from retrieval.types import Effort

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Selection:
    scanned: ScanResult
    pool: Pool
    ranking: Ranking
    arrangement: Arrangement

    def above(self, minimum_score: float) -> list[Chosen]:
        places = [place for place in self.arrangement.places if place.score >= minimum_score]
        return [self._chosen(place.index, place.score, place.pooled) for place in places]

    def _chosen(self, index: int, score: float, pooled: Sequence[int] = ()) -> Chosen:
        candidate = self.pool.candidates[index]
        repeats = [self._chosen(repeat, score) for repeat in pooled]
        return Chosen(candidate.id, int(self.scanned.traits["number"][candidate.row]), score, repeats)


def select(scanned: ScanResult, plan: SearchPlan, trace: Trace) -> Selection | None:
    """Choose candidates, rank them, rerank if asked, put updates first, and deduplicate."""
    request, query, filters, model, policy = plan.request, plan.query, plan.filters, plan.model, plan.policy
    with trace.timing(Stage.CANDIDATES):
        speakers = named_speakers(query.text, scanned.speakers)
        trace.reading = replace(trace.reading, speakers=tuple(speakers))
        named = named_entities(plan.entities, query.terms, speakers)
        entity = entity_match(scanned, plan.entities, named, list(query.terms))
        measured = measure(scanned, query, speakers, entity, model.baseline, filters.at, policy.half_life_days)
        pool = gather(
            scanned, best_rows(scanned, total(measured.signals, policy.weights), request.limit), filters, model.name
        )
        trace.remaining[Stage.CANDIDATES] = len(pool.candidates)
    if not pool.candidates:
        return None  # all deleted since the scan
    with trace.timing(Stage.RANK):
        bearings = bearing(pool, query, scanned.query_vector, model)
        ranking = rank(measured, bearings, pool, scanned, query, filters.scope, policy.weights)
    if request.effort is Effort.THOROUGH and is_worth_reranking(query):
        with trace.timing(Stage.RERANK):
            texts = texts_to_read(ranking, pool, scanned, policy.rerank_depth)
            try:
                ranking = rerank(ranking, texts, query, policy)
            except Exception:  # a model can fail in any way, and the fast ranking stands
                logger.exception("The reranker failed")
                trace.degrade(Stage.RERANK)
    with trace.timing(Stage.RANK):
        ranking = prefer_later(ranking, pool, scanned, query, policy.weights)
    with trace.timing(Stage.DIVERSIFY):
        arrangement = arrange(ranking, pool, scanned, filters.scope)
        trace.remaining[Stage.DIVERSIFY] = len(arrangement.places)
    return Selection(scanned, pool, ranking, arrangement)
