"""Writing the recall log, and reading it back."""

import json
import logging
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.utils import timezone

from memories.errors import Conflict
from memories.inputs import MAX_QUERY_LENGTH
from memories.language.credentials import mask_credentials
from memories.language.tokens import count_tokens
from memories.models import Family, Project
from memories.statements import fetch
from retrieval import tallies
from retrieval.models import Delivery, LoggedRecall
from retrieval.types import Recall, RecallRequest

logger = logging.getLogger(__name__)

# A memory's last use is rewritten no more often than this, so a popular memory is not a contended row.
LAST_USE_PRECISION = timedelta(hours=1)

_REPLAYED = set(RecallRequest.model_fields) - {"subject", "explain", "why_not"}

# KEY SHARE waits for an erasure that is being accepted. A query is kept only if it leads to every subject it named,
# for otherwise no erasure could find it.
_LOG = """
    WITH searched AS (
        SELECT id, history_tokens FROM memories_subject
        WHERE project_id = %(project)s AND name = ANY(%(subjects)s::varchar[]) AND NOT erasing FOR KEY SHARE
    ), logged AS (
        INSERT INTO retrieval_loggedrecall (
            id, project_id, created_at, request, playground, returned, latency_ms, tokens, degraded,
            use_reported, use_stated
        )
        SELECT %(id)s, %(project)s, %(at)s, CASE WHEN count(*) = %(named)s THEN %(request)s::jsonb END,
            %(playground)s, %(returned)s, %(latency_ms)s, %(tokens_sent)s, %(stages)s::varchar[], false, false
        FROM searched
    ), linked AS (
        INSERT INTO retrieval_recallsubject (recall_id, subject_id) SELECT %(id)s, id FROM searched
    ), delivered AS (
        INSERT INTO retrieval_delivery (recall_id, memory_id, revision, score, rank)
        SELECT %(id)s, * FROM unnest(%(memories)s::uuid[], %(revisions)s::int[], %(scores)s::float8[]) WITH ORDINALITY
        WHERE EXISTS (SELECT FROM searched)
    )
"""
_TOUCH = """
    INSERT INTO retrieval_memoryuse (memory_id, subject_id, last_used_at, helpful, unhelpful)
    SELECT id, subject_id, %(at)s, 0, 0 FROM memories_family
    WHERE id = ANY(ARRAY(
        SELECT unnest(%(memories)s::uuid[]) EXCEPT
        SELECT memory_id FROM retrieval_memoryuse
        WHERE memory_id = ANY(%(memories)s::uuid[]) AND last_used_at > %(recently)s
    )) AND NOT deleting AND subject_id = ANY(ARRAY(SELECT id FROM searched))
    ORDER BY id
    ON CONFLICT (memory_id) DO UPDATE SET last_used_at = excluded.last_used_at
"""
_GIVEN = (
    "empty",
    "degraded",
    "latency_ms",
    "returned",
    "scored",
    "score",
    "cache_hits",
    "cache_lookups",
    "tokens_sent",
)
_TALLY = tallies.adding(
    {name: f"%({name})s" for name in _GIVEN}
    | {"recalls": "1", "history_tokens": "(SELECT coalesce(sum(history_tokens), 0) FROM searched)"}
)
# A crash may lose the last moment of the log; in return no recall waits for the disk.
_NO_WAIT = "SELECT CASE WHEN %(alone)s THEN set_config('synchronous_commit', 'off', true) END"
# PostgreSQL runs these last to first, so the tallies are locked last, as feedback locks them, and held the shortest.
_LIVE_STATEMENT = f"{_LOG}, tallied AS ({_TALLY}), touched AS ({_TOUCH}) {_NO_WAIT}"
_PLAYGROUND_STATEMENT = f"{_LOG} {_NO_WAIT}"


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
    *,
    playground: bool = False,
    unranked: Collection[UUID] = (),
) -> None:
    """One statement: the log, the figures and each memory's last use. A playground recall is only logged.

    `unranked` are the memories that were delivered whatever the query, and so say nothing of relevance.
    """
    now, memories = timezone.now(), recall.memories
    scores = [memory.score for memory in memories if memory.id not in unranked]
    replay = request.model_dump(mode="json", include=_REPLAYED, exclude_defaults=True)
    values = tallies.place(project.pk, now, cost.latency_ms) | {
        "id": recall.recall_id,
        "subjects": request.subjects,
        "named": len(set(request.subjects)),
        "request": json.dumps(replay | {"query": mask_credentials(request.query)}),
        "playground": playground,
        "stages": [stage.value for stage in recall.degraded],
        "memories": [memory.id for memory in memories],
        "revisions": [memory.revision for memory in memories],
        "scores": [float(memory.score) for memory in memories],
        "recently": now - LAST_USE_PRECISION,
        "alone": not connection.in_atomic_block,
        "empty": int(not memories),
        "degraded": int(bool(recall.degraded)),
        "latency_ms": cost.latency_ms,
        "returned": len(memories),
        "scored": len(scores),
        "score": float(sum(scores)),
        "cache_hits": cost.cache_hits,
        "cache_lookups": cost.cache_lookups,
        "tokens_sent": sum(count_tokens(memory.text) for memory in memories) if cost.tokens is None else cost.tokens,
    }
    try:
        fetch(_PLAYGROUND_STATEMENT if playground else _LIVE_STATEMENT, values)
    except DatabaseError:
        if connection.in_atomic_block:
            raise
        # A full disk or a read-only database still leaves the caller with an answer.
        logger.exception("Recall %s was not logged", recall.recall_id)


def replay_request(logged: LoggedRecall) -> RecallRequest:
    """The request again, with `now` at the moment when it was made."""
    if logged.request is None:
        raise Conflict("This recall's query is not held: it named an unknown subject, or words that were deleted")
    subjects = list(logged.links.order_by("pk").values_list("subject__name", flat=True))
    # A mask can be longer than the secret that it replaced.
    replay = {"now": logged.created_at, **logged.request, "query": logged.request["query"][:MAX_QUERY_LENGTH]}
    return RecallRequest.model_validate(replay | {"subject": subjects[0] if len(subjects) == 1 else subjects})


def where_recalled(family: Family) -> QuerySet[Delivery]:
    """The memory's deliveries with their recalls, newest first."""
    deliveries = family.deliveries.exclude(recall__links__subject__erasing=True)
    return deliveries.select_related("recall").order_by("-pk")
