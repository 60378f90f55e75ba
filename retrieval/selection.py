"""From the memories that a recall may return to the order in which it would return them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from memories.models import ActiveModel
from memories.policy.ranking import RankingPolicy
from memories.search.scan import Narrowing, Sheet
from retrieval.candidates import Pool, best_rows, gather
from retrieval.diversify import Arrangement, arrange
from retrieval.load import Wanted
from retrieval.rank import Ranking, rank, total
from retrieval.rerank import rerank, texts_to_read
from retrieval.signals import measure
from retrieval.trace import Stage, Trace
from retrieval.types import Effort, RecallRequest
from retrieval.understand import Query, named_speakers
from retrieval.updates import prefer_later

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Selection:
    sheet: Sheet
    pool: Pool
    ranking: Ranking
    arrangement: Arrangement

    def above(self, floor: float) -> list[Wanted]:
        places = [place for place in self.arrangement.places if place.score >= floor]
        return [self._wanted(place.index, place.score, place.pooled) for place in places]

    def _wanted(self, index: int, score: float, pooled: Sequence[int] = ()) -> Wanted:
        candidate = self.pool.candidates[index]
        repeats = [self._wanted(repeat, score) for repeat in pooled]
        return Wanted(candidate.id, int(self.sheet.traits["number"][candidate.row]), score, repeats)


def select(
    sheet: Sheet,
    query: Query,
    request: RecallRequest,
    narrowing: Narrowing,
    model: ActiveModel,
    policy: RankingPolicy,
    trace: Trace,
) -> Selection | None:
    with trace.timing(Stage.CANDIDATES):
        speakers = named_speakers(query.text, sheet.speakers)
        trace.reading = replace(trace.reading, speakers=tuple(speakers))
        measured = measure(sheet, query, speakers, model.baseline, narrowing.at, policy.half_life_days)
        pool = gather(
            sheet, best_rows(sheet, total(measured.signals, policy.weights), request.limit), narrowing, model.name
        )
        trace.remaining[Stage.CANDIDATES] = len(pool.candidates)
    if not pool.candidates:
        return None  # all deleted since the scan
    with trace.timing(Stage.RANK):
        ranking = rank(measured, pool, sheet, query, narrowing.scope, policy.weights)
    if request.effort is Effort.THOROUGH:
        with trace.timing(Stage.RERANK):
            texts = texts_to_read(ranking, pool, sheet, policy.rerank_depth)
            try:
                ranking = rerank(ranking, texts, query, policy)
            except Exception:  # a model can fail in any way, and the fast ranking stands
                logger.exception("The reranker failed")
                trace.degrade(Stage.RERANK)
    with trace.timing(Stage.RANK):
        ranking = prefer_later(ranking, pool, sheet, query, policy.weights)
    with trace.timing(Stage.DIVERSIFY):
        arrangement = arrange(ranking, pool, sheet, narrowing.scope)
        trace.remaining[Stage.DIVERSIFY] = len(arrangement.places)
    return Selection(sheet, pool, ranking, arrangement)
