"""A repeated request takes its ranking from the cache, while PostgreSQL says that its subject has not changed."""

import time

from pydantic import TypeAdapter

from memories.vocabulary import Kind
from retrieval.cache import RequestCache, ranking_key, vector_key
from retrieval.query.plan import SearchPlan
from retrieval.results.collect import collect_results
from retrieval.results.load import Chosen
from retrieval.trace import Stage, Trace
from retrieval.types import Recalled, RecallRequest, StableFacts

# Time alone changes a ranking too: a state fades, and a fact that was dated ahead begins.
REUSED_SECONDS = 30

_REQUEST_FIELDS = set(RecallRequest.model_fields)
_RANKING = TypeAdapter(tuple[float, list[Chosen]])


def repeated_results(
    plan: SearchPlan, cache: RequestCache, trace: Trace, *, standing: bool
) -> tuple[list[Recalled], StableFacts] | None:
    """Load the results of a cached ranking. None if there is none, or one of them is withdrawn or has expired."""
    if (key := _key(plan)) is None:
        return None
    with trace.timing(Stage.CACHE):
        # On a miss the vector is wanted next, and comes in the same round trip.
        held, _ = cache.get([key, vector_key(plan.model.name, plan.query.passages)])
        ranked_at, relevant = _RANKING.validate_json(held) if held else (0, [])
    if abs(time.time() - ranked_at) < REUSED_SECONDS:
        memories, stable = collect_results(relevant, plan, trace, standing=standing)
        holding = [memory for memory in memories if not memory.valid_until or memory.valid_until > plan.filters.at]
        if len(holding) == min(len(relevant), plan.request.limit):
            cache.count(hit=True)
            return memories, stable
    cache.count(hit=False)
    return None


def cache_results(relevant: list[Chosen], plan: SearchPlan, cache: RequestCache, trace: Trace) -> None:
    """Write the ranking, and whatever else the recall has put by."""
    with trace.timing(Stage.CACHE):
        if not trace.degraded and (key := _key(plan)):
            cache.put(key, _RANKING.dump_json((time.time(), relevant)), plan.filters.subject_ids)
        cache.flush()


def _key(plan: SearchPlan) -> str | None:
    """None for a recall that must be worked out. A new summary does not count as a change of its subject."""
    request = plan.request
    is_explained = request.explain or request.why_not
    if is_explained or len(plan.subjects) != 1 or not plan.query.needs_memory or Kind.SUMMARY in plan.filters.kinds:
        return None
    (subject,) = plan.subjects
    version = subject.facts_version, subject.deletions, subject.history_tokens, subject.changed_at
    asked = request.model_dump_json(include=_REQUEST_FIELDS), plan.filters.within, plan.query.passages
    return ranking_key((version, asked, plan.model.name, plan.policy.model_dump_json()))
