"""The second step of a recall: embed the query, and scan the memories that pass the filters."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from operator import add

from memories.models import Subject
from memories.search.scan import QueryVector, ScanResult, compare, read_entries
from retrieval.cache import RequestCache
from retrieval.query.archived import scan_archived
from retrieval.query.plan import SearchPlan
from retrieval.query.vector import start_embedding
from retrieval.scan import build
from retrieval.scan.held import sketch_of
from retrieval.scan.shortlist import Shortlist
from retrieval.trace import Stage, Trace

# With more than this share of a subject in no segment, the exact scan is the quicker.
MOST_UNCOVERED = 0.25


def scan_memories(plan: SearchPlan, cache: RequestCache, trace: Trace) -> ScanResult | None:
    """Returns None if no subject exists or the query needs no memory."""
    if not (plan.subjects and plan.query.needs_memory):
        return None
    await_vector = start_embedding(plan.query, plan.model.name, plan.filters.subject_ids, cache, trace)
    with trace.timing(Stage.NARROW):
        begun = [_begin(subject, plan) for subject in plan.subjects]
    vector = await_vector()
    with trace.timing(Stage.NARROW):
        scanned = reduce(add, (finish(vector) for finish in begun))
        if plan.request.include_archived:
            scanned += scan_archived(plan.query, plan.filters, plan.model.name, vector)
        trace.remaining[Stage.NARROW] = len(scanned) + scanned.left_out.rows
    return replace(scanned, query_vector=vector)


def _begin(subject: Subject, plan: SearchPlan) -> Callable[[QueryVector], ScanResult]:
    """Do all that needs no vector, while the query is being embedded. Returns the rest of the work."""
    if subject.pk in plan.segmented and (sketch := sketch_of(subject.pk, plan.model.name)):
        most = int(MOST_UNCOVERED * len(sketch))
        uncovered = build.entries_between(subject.pk, build.gaps_in(sketch.ranges), most + 1)
        if len(uncovered) >= build.SMALLEST_TAIL:
            build.ask_for_segments(subject)
        if len(uncovered) <= most:
            return Shortlist(subject, plan, sketch, uncovered).scan
    entries = read_entries(subject.pk, plan.filters)

    def finish(vector: QueryVector) -> ScanResult:
        compared = compare(subject.pk, plan.model.name, vector)
        if len(compared.entry_ids) >= build.LARGE:
            build.ask_for_segments(subject)
        return replace(entries, cosines=compared.best_of(entries.entry_ids))

    return finish
