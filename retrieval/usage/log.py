"""Writing the recall log. A recall only appends; `roll_up` does the rest later."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.db import DatabaseError, connection, transaction
from django.db.models import Model
from django.utils import timezone
from pydantic_core import to_json
from redis import RedisError

from memories.fingerprints import fingerprint
from memories.ingest.masking import masked
from memories.knowledge.topics import may_be_on
from memories.models import Project, Subject
from memories.sql import fetch
from memories.text.credentials.mask import mask_credentials
from memories.text.tokens import count_tokens
from retrieval.cache import clear_subject
from retrieval.models import NO_SUBJECT, LoggedRecall
from retrieval.types import Recall, RecallRequest, RouteOptions
from retrieval.usage.rollups import pending_rollup

logger = logging.getLogger(__name__)

_LOGGED = set(RecallRequest.model_fields) - {"subject"}
# Of a longer `within`, only the length is logged.
MAX_LOGGED_IDS = 1000

# The function appends nothing, and returns false, if a deletion in one of the subjects has overlapped the recall.
# A crash may lose the last moment of the log; in return no recall waits for the disk.
_APPEND = """
    SELECT retrieval_log_recall(%(given)s::jsonb),
        CASE WHEN %(alone)s THEN set_config('synchronous_commit', 'off', true) END
"""
_HOLD_SUBJECT = "SELECT id FROM memories_subject WHERE id = %(subject)s AND NOT erasing FOR KEY SHARE"
# Skips what a deletion has removed but not yet committed. One that removes the others later will see the entry.
_HOLD_MEMORIES = """
    SELECT id FROM memories_family WHERE subject_id = %(subject)s AND id = ANY(%(memories)s::uuid[]) AND NOT deleting
    FOR KEY SHARE SKIP LOCKED
"""


@dataclass(frozen=True, slots=True)
class Cost:
    """What a recall took. With no `tokens`, the texts of its memories are counted."""

    latency_ms: float
    cache_hits: int = 0
    cache_lookups: int = 0
    tokens: int | None = None


def log_recall(
    project: Project,
    request: RecallRequest,
    recall: Recall,
    cost: Cost,
    options: RouteOptions | None = None,
    *,
    playground: bool = False,
    unranked: Collection[UUID] = (),
) -> None:
    """Log the recall with one statement. One from the playground counts neither as traffic nor as use.

    `unranked` are the memories that were delivered whatever the query, and so say nothing of relevance.
    """
    entry = _entry(project, request, recall, cost, options or RouteOptions())
    entry.playground = playground
    counts = {} if playground else _counts(entry, recall, cost, unranked)
    try:
        if not _append(entry, counts, recall.subjects, check=True):
            _append_what_is_left(entry, counts, recall.subjects)
    except DatabaseError:
        if connection.in_atomic_block:
            raise
        # A full disk or a read-only database still leaves the caller with an answer.
        logger.exception("Recall %s was not logged", recall.recall_id)


def _entry(project: Project, request: RecallRequest, recall: Recall, cost: Cost, options: RouteOptions) -> LoggedRecall:
    memories, unknown = recall.memories, set(request.subjects) - {subject.name for subject in recall.subjects}
    # No erasure could find a query that leads to no subject.
    is_kept = recall.subjects and not may_be_on(project.policy.excluded_topics, request.query)
    return LoggedRecall(
        id=recall.recall_id,
        project_id=project.pk,
        created_at=timezone.now(),
        route=options.route.value,
        request=_as_logged(request, options) if is_kept else None,
        unknown_subjects=[fingerprint(project.pk, name) for name in unknown] if unknown and recall.subjects else None,
        returned=len(memories),
        latency_ms=cost.latency_ms,
        tokens=sum(count_tokens(memory.text) for memory in memories) if cost.tokens is None else cost.tokens,
        degraded=[stage.value for stage in recall.degraded],
        memory_ids=[memory.id for memory in memories],
        revisions=[memory.revision for memory in memories],
        scores=[float(memory.score) for memory in memories],
    )


def _counts(entry: LoggedRecall, recall: Recall, cost: Cost, unranked: Collection[UUID]) -> dict[str, float]:
    scores = [float(memory.score) for memory in recall.memories if memory.id not in unranked]
    return {
        "recalls": 1,
        "empty": int(not entry.returned),
        "degraded": int(bool(entry.degraded)),
        "latency_ms": cost.latency_ms,
        "returned": entry.returned,
        "scored": len(scores),
        "score": sum(scores),
        "cache_hits": cost.cache_hits,
        "cache_lookups": cost.cache_lookups,
        "tokens_sent": entry.tokens,
        "history_tokens": sum(subject.history_tokens for subject in recall.subjects),
    }


def _append(entry: LoggedRecall, counts: dict[str, float], subjects: Sequence[Subject], *, check: bool) -> bool:
    # With the smallest, so that a team's log does not collect the recalls of all its members.
    entry.subject_id = min(subjects, key=lambda subject: subject.history_tokens).pk if subjects else NO_SUBJECT
    entry.subject_ids = [subject.pk for subject in subjects]
    given = {
        "entry": _columns(entry),
        "pending": _columns(pending_rollup(entry, entry.pk, counts)) if counts else {},
        "deletions": {subject.pk: subject.deletions for subject in subjects if check},
    }
    ((appended, _),) = fetch(_APPEND, {"given": to_json(given).decode(), "alone": not connection.in_atomic_block})
    return bool(appended)


def _append_what_is_left(entry: LoggedRecall, counts: dict[str, float], subjects: Sequence[Subject]) -> None:
    """After a deletion that could not have seen this recall: log no request, and nothing that is gone."""
    # The recall may have cached words after the deletion cleared them. If Redis is down, the deletion's job will.
    with suppress(RedisError):
        for subject in subjects:
            clear_subject(subject.pk)
    with transaction.atomic():
        left = [subject for subject in subjects if fetch(_HOLD_SUBJECT, {"subject": subject.pk})]
        values = ({"subject": subject.pk, "memories": entry.memory_ids} for subject in left)
        held = {pk for of_subject in values for (pk,) in fetch(_HOLD_MEMORIES, of_subject)}
        entry.request, entry.memory_ids = None, [pk if pk in held else None for pk in entry.memory_ids]
        _append(entry, counts, left, check=False)


def _columns(row: Model) -> dict[str, object]:
    return {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}


def _as_logged(request: RecallRequest, options: RouteOptions) -> dict[str, object]:
    logged = request.model_dump(mode="json", include=_LOGGED, exclude_defaults=True)
    logged["query"] = mask_credentials(request.query)
    if request.metadata:
        logged["metadata"] = masked(logged["metadata"])
    logged |= {
        name: value
        for name in ("max_tokens", "profile_facts", "split", "language", "min_score")
        if (value := getattr(options, name))
    }
    if (within := options.within) is not None:
        logged |= {"within": list(map(str, within))} if len(within) <= MAX_LOGGED_IDS else {"within_count": len(within)}
    return logged
