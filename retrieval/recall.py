"""From a query to the memories that answer it: understand, narrow, select, load."""

import time
from collections.abc import Sequence
from uuid import UUID, uuid4

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS
from django.utils import timezone

from memories.models import ActiveModel, Project, Subject
from memories.search.scan import Narrowing, scan
from memories.statements import fetch
from memories.vocabulary import Kind
from retrieval.archived import archived_sheet
from retrieval.cache import RequestCache
from retrieval.explain import explain
from retrieval.load import load
from retrieval.log import Cost, log_recall
from retrieval.query_vector import query_vector
from retrieval.selection import select
from retrieval.standing import standing_facts
from retrieval.trace import Reading, Stage, Trace
from retrieval.types import Recall, RecallRequest
from retrieval.understand import Query, understand, widen
from retrieval.widening import surroundings

# A summary is found by its session, or when it is asked for.
USUAL_KINDS = (Kind.EPISODIC, Kind.SEMANTIC)

_SUBJECTS = f"""
    SELECT model.name, model.baseline, {", ".join(f"subject.{field.column}" for field in Subject._meta.concrete_fields)}
    FROM memories_subject subject LEFT JOIN memories_activemodel model ON true
    WHERE project_id = %(project)s AND subject.name = ANY(%(names)s::varchar[]) AND NOT erasing
    ORDER BY array_position(%(names)s::varchar[], subject.name)
"""


def recall(project: Project, request: RecallRequest, *, within: Sequence[UUID] | None = None) -> Recall:
    start = time.perf_counter()
    found = search(project, request, within=within)
    cost = Cost((time.perf_counter() - start) * 1000, found.trace.cache_hits, found.trace.cache_lookups)
    log_recall(project, request, found, cost)
    return found


def search(
    project: Project, request: RecallRequest, *, standing: bool = False, within: Sequence[UUID] | None = None
) -> Recall:
    """A recall that is not logged. With `standing`, it also gives the facts that are due whatever the query."""
    trace, policy = Trace(), project.policy.ranking
    cache = RequestCache(trace)
    with trace.timing(Stage.UNDERSTAND):
        subjects, model = _subjects(project, request)
        narrowing = _narrowing(request, subjects, within)
        query = understand(request.query, request.now or narrowing.at)
        if query.needs_memory:
            query = widen(query, surroundings(query, subjects, request.session, narrowing))
        trace.reading = _reading(query)

    selection = None
    if subjects and query.needs_memory:
        vector = query_vector(query, model.name, narrowing.subject_ids, cache, trace)
        with trace.timing(Stage.NARROW):
            sheet = scan(narrowing, model.name, vector)
            if request.include_archived:
                sheet += archived_sheet(query, narrowing, model.name, vector)
            trace.remaining[Stage.NARROW] = len(sheet)
        selection = select(sheet, query, request, narrowing, model, policy, trace) if len(sheet) else None

    relevant = selection.above(policy.floor) if selection else []
    wanted = relevant[: request.limit]
    trace.remaining |= {Stage.FLOOR: len(relevant), Stage.LIMIT: len(wanted)}
    with trace.timing(Stage.LOAD):
        due = standing_facts(narrowing, relevant) if standing else []
        records = load(wanted + due, subjects, query.terms, narrowing.at, cache)
    with trace.timing(Stage.CACHE):
        cache.flush()

    memories, always = (list(filter(None, part)) for part in (records[: len(wanted)], records[len(wanted) :]))
    explain(trace, request, narrowing, selection, [memory.id for memory in memories], policy)
    return Recall(uuid4(), memories, trace.degraded, trace, subjects, always)


def _subjects(project: Project, request: RecallRequest) -> tuple[list[Subject], ActiveModel]:
    rows = fetch(_SUBJECTS, {"project": project.pk, "names": request.subjects})
    name, baseline = rows[0][:2] if rows and rows[0][0] else (settings.EMBEDDING_MODEL, 0)
    return [Subject.from_db(DEFAULT_DB_ALIAS, (), row[2:]) for row in rows], ActiveModel(name=name, baseline=baseline)


def _narrowing(request: RecallRequest, subjects: list[Subject], within: Sequence[UUID] | None) -> Narrowing:
    return Narrowing(
        subject_ids=[subject.pk for subject in subjects],
        at=request.as_of or request.now or timezone.now(),
        as_of=request.as_of is not None,
        kinds=request.kinds or USUAL_KINDS,
        types=request.types or (),
        scope=request.scope or {},
        excluded=request.exclude or (),
        within=within,
    )


def _reading(query: Query) -> Reading:
    start, end = query.window or (None, None)
    return Reading(
        needs_memory=query.needs_memory,
        terms=tuple(query.terms),
        intents=tuple(sorted(query.intents)),
        widened_with=query.widened_with,
        window_start=start,
        window_end=end,
    )
