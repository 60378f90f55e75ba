"""The read path, step by step. `search` is the pipeline, and `recall` also logs it."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from uuid import UUID

from memories.database.scope import common_scope
from memories.models import Project
from retrieval.after_reply import after_reply
from retrieval.cache import RequestCache
from retrieval.query.plan import plan_search
from retrieval.recall_ids import new_recall_id
from retrieval.results.collect import collect_results
from retrieval.results.explain import explain
from retrieval.results.repeat import cache_results, repeated_results
from retrieval.results.selection import select
from retrieval.scan.scan import scan_memories
from retrieval.trace import Trace
from retrieval.types import Recall, RecallRequest, RouteOptions
from retrieval.usage.log import Cost, log_recall


def recall(
    project: Project, request: RecallRequest, options: RouteOptions | None = None, *, playground: bool = False
) -> Recall:
    """Search, and write the result to the recall log."""
    start, options = time.perf_counter(), options or RouteOptions()
    found = search(project, request, within=options.within, min_score=options.min_score)
    cost = Cost((time.perf_counter() - start) * 1000, found.trace.cache_hits, found.trace.cache_lookups)
    after_reply(partial(log_recall, project, request, found, cost, options, playground=playground))
    return found


def search(
    project: Project,
    request: RecallRequest,
    *,
    standing: bool = False,
    within: Sequence[UUID] | None = None,
    min_score: float = 0,
) -> Recall:
    """A recall that is not logged. With `standing`, it also returns the stable part of a block."""
    trace = Trace()
    plan = plan_search(project, request, within, trace)
    cache = RequestCache(trace, plan.filters.subject_ids)
    with common_scope(plan.filters.subject_ids):
        selection, results = None, repeated_results(plan, cache, trace, standing=standing)
        if results is None:
            scanned = scan_memories(plan, cache, trace)
            selection = select(scanned, plan, trace) if scanned else None
            relevant = selection.above(plan.policy.floor) if selection else []
            results = collect_results(relevant, plan, trace, standing=standing)
            after_reply(partial(cache_results, relevant, plan, cache, trace))
    memories, stable = results
    if min_score > plan.policy.floor:
        memories = [memory for memory in memories if memory.score >= min_score]
        plan = replace(plan, policy=plan.policy.model_copy(update={"floor": min_score}))
    explain(selection, plan, [memory.id for memory in memories], trace)
    return Recall(new_recall_id(), memories, trace.degraded, trace, plan.subjects, stable)
