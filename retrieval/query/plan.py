"""The first step of a recall: look up the subjects, build the filters and analyse the query."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS
from django.utils import timezone

from memories.database.cluster import has_citus
from memories.models import ActiveModel, Project, Subject
from memories.policy.ranking import RankingPolicy
from memories.search.scan import Filters
from memories.sql import columns_of, fetch, fetch_for
from memories.vocabulary import Kind
from retrieval.query.entities import SearchedEntity, entities_near
from retrieval.query.expansion import expansion_texts
from retrieval.query.speakers import in_first_person, named_speakers
from retrieval.query.understand import Query, understand, widen
from retrieval.trace import Reading, Stage, Trace
from retrieval.types import RecallRequest

# A summary is found by its session, or when it is asked for.
DEFAULT_KINDS = (Kind.EPISODIC, Kind.SEMANTIC)
# Of each subject, for rewording a query that names one.
MAX_SPEAKERS = 200

_NAMED = """
    {table} subject LEFT JOIN memories_activemodel model ON true
    WHERE project_id = %(project)s AND subject.name = ANY(%(names)s::varchar[]) {condition}
    ORDER BY array_position(%(names)s::varchar[], subject.name)
"""
# From each speaker to the next in the index, so that the number of memories does not matter.
_NEXT_SPEAKER = "SELECT min(speaker) FROM memories_family WHERE subject_id = subject.id AND speaker <> ''"
_SPEAKERS = f"""ARRAY(
    WITH RECURSIVE found(name) AS (
        {_NEXT_SPEAKER} UNION ALL SELECT ({_NEXT_SPEAKER} AND speaker > found.name) FROM found WHERE name IS NOT NULL
    ) SELECT name FROM found WHERE name IS NOT NULL LIMIT {MAX_SPEAKERS}
)"""
_DETAILS = f"""
    EXISTS (SELECT FROM memories_entity WHERE subject_id = subject.id),
    EXISTS (SELECT FROM retrieval_segment WHERE subject_id = subject.id), {_SPEAKERS}, {columns_of(subject=Subject)}
"""
_SUBJECTS = f"""
    SELECT model.name, model.baseline, {_DETAILS}
    FROM {_NAMED.format(table="memories_subject", condition="AND NOT erasing")}
"""
# A cluster finds the ids on its coordinator, and then each subject on its shard.
_IDS = f"SELECT model.name, model.baseline, subject_id FROM {_NAMED.format(table='memories_subjectname', condition='')}"
_SUBJECT = f"SELECT {_DETAILS} FROM memories_subject subject WHERE NOT erasing"


@dataclass(frozen=True, slots=True)
class SearchPlan:
    """What the later steps of a recall read. `subjects` are those of the request that exist."""

    request: RecallRequest
    policy: RankingPolicy
    subjects: list[Subject]
    model: ActiveModel
    filters: Filters
    query: Query
    entities: list[SearchedEntity]
    # The ids of the subjects that are large enough to have segments.
    segmented: set[int]


class _Found(NamedTuple):
    subjects: list[Subject]
    model: ActiveModel
    has_entities: bool
    segmented: set[int]
    speakers: set[str]


def plan_search(project: Project, request: RecallRequest, within: Sequence[UUID] | None, trace: Trace) -> SearchPlan:
    with trace.timing(Stage.UNDERSTAND):
        subjects, model, has_entities, segmented, speakers = _look_up(project, request)
        filters = _filters(request, subjects, within)
        query = understand(request.query, request.now or filters.at)
        if query.needs_memory:
            query = in_first_person(query, named_speakers(query.text, speakers))
            query = widen(query, expansion_texts(query, subjects, request.session, filters))
        trace.reading = _for_trace(query)
        policy = project.policy.ranking
        seeks_entities = has_entities and query.needs_memory and policy.weights.entity
        entities = entities_near(filters.subject_ids, query.terms) if seeks_entities else []
    return SearchPlan(request, policy, subjects, model, filters, query, entities, segmented)


def _look_up(project: Project, request: RecallRequest) -> _Found:
    values = {"project": project.pk, "names": request.subjects}
    if has_citus():
        rows = [(*model, *row) for *model, pk in fetch(_IDS, values) for row in fetch_for([pk], _SUBJECT, {})]
    else:
        rows = fetch(_SUBJECTS, values)
    name, baseline = rows[0][:2] if rows and rows[0][0] else (settings.EMBEDDING_MODEL, 0)
    subjects = [Subject.from_db(DEFAULT_DB_ALIAS, (), row[5:]) for row in rows]
    for subject in subjects:
        subject.project = project
    segmented = {subject.pk for subject, row in zip(subjects, rows, strict=True) if row[3]}
    speakers = {speaker for row in rows for speaker in row[4]}
    return _Found(subjects, ActiveModel(name=name, baseline=baseline), any(row[2] for row in rows), segmented, speakers)


def _filters(request: RecallRequest, subjects: list[Subject], within: Sequence[UUID] | None) -> Filters:
    return Filters(
        subject_ids=[subject.pk for subject in subjects],
        at=request.as_of or request.now or timezone.now(),
        as_of=request.as_of is not None,
        kinds=request.kinds or DEFAULT_KINDS,
        types=request.types or (),
        scope=request.scope or {},
        excluded=request.exclude or (),
        within=within,
        criteria=request.criteria,
    )


def _for_trace(query: Query) -> Reading:
    start, end = query.window or (None, None)
    return Reading(
        needs_memory=query.needs_memory,
        terms=tuple(query.terms),
        intents=tuple(sorted(query.intents)),
        widened_with=query.widened_with,
        window_start=start,
        window_end=end,
    )
