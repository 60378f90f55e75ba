"""Moves what recalls and feedback have buffered into the rollups, and into each memory's last use.

The scheduler has this done every few seconds, and whoever reads the rollups does it first.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from psycopg.types.json import Jsonb

from memories.models import Project
from memories.sql import fetch
from retrieval.models import LoggedRecall, PendingRollup
from retrieval.usage.rollups import add_to_rollups

BATCH_SIZE = 1000
# A memory's last use is rewritten no more often than this.
LAST_USE_PRECISION = timedelta(hours=1)
# The first key of these advisory locks; the second is the project.
_LOCKS = 0x726F6C6C

# A locked memory is being deleted, or changed, which keeps it from being idle as a use does.
# The subject is locked first, as an erasure locks it: its condition is checked once, before any memory is read.
_MARK_USED = """
    WITH unchanging AS MATERIALIZED (
        SELECT id, (%(times)s ->> id::text)::timestamptz AS at FROM memories_family family
        WHERE subject_id = %(subject)s AND id = ANY(%(memories)s::uuid[]) AND NOT deleting AND NOT EXISTS (
            SELECT FROM retrieval_memoryuse WHERE subject_id = %(subject)s AND memory_id = family.id
            AND last_used_at > (%(times)s ->> family.id::text)::timestamptz - %(precision)s
        ) AND EXISTS (SELECT FROM memories_subject WHERE id = %(subject)s AND NOT erasing FOR KEY SHARE)
        FOR SHARE SKIP LOCKED
    )
    INSERT INTO retrieval_memoryuse (memory_id, subject_id, last_used_at, helpful, unhelpful)
    SELECT id, %(subject)s, at, 0, 0 FROM unchanging ORDER BY id
    ON CONFLICT ON CONSTRAINT retrieval_memoryuse_pkey DO UPDATE SET last_used_at = excluded.last_used_at
    RETURNING memory_id
"""


def roll_up_all() -> None:
    for project_id in PendingRollup.objects.values_list("project", flat=True).distinct():
        roll_up(project_id)


def roll_up(project_id: int) -> None:
    """Take all that the project has buffered. Marking a use twice does no harm; the sums are moved exactly once."""
    buffered = PendingRollup.objects.filter(project=project_id)
    while batch := list(buffered[:BATCH_SIZE]):
        _mark_used(batch)
        with transaction.atomic():
            fetch("SELECT pg_advisory_xact_lock(%(locks)s::int, %(id)s::int)", {"locks": _LOCKS, "id": project_id})
            taken = buffered.filter(pk__in=[pending.pk for pending in batch])
            # A recall in flight may have been logged after its project was deleted.
            if Project.objects.filter(pk=project_id).exists():
                add_to_rollups(project_id, list(taken))
            taken.delete()
        if len(batch) < BATCH_SIZE:
            return


def _mark_used(batch: Sequence[PendingRollup]) -> None:
    recalls = LoggedRecall.objects.filter(
        subject__in={pending.subject_id for pending in batch}, pk__in=[pending.pk for pending in batch], returned__gt=0
    )
    times: dict[int, dict[str, str]] = defaultdict(dict)
    for subject_ids, memory_ids, at in recalls.order_by("created_at").values_list(
        "subject_ids", "memory_ids", "created_at"
    ):
        for subject_id in subject_ids:
            times[subject_id] |= dict.fromkeys(map(str, filter(None, memory_ids)), at.isoformat())
    for subject_id, used in times.items():
        values = {"subject": subject_id, "memories": list(used), "times": Jsonb(used), "precision": LAST_USE_PRECISION}
        fetch(_MARK_USED, values)
