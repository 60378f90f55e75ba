"""Gives recorded changes their places in the feed.

A number that a writer took could commit after a higher one had been read, and a lock around it would make a project's
writers queue. So writers take none. Only what has committed is numbered, by one publisher at a time, which moves it
to the feed in one transaction. Nothing here compares clocks or transaction ids, or needs all subjects on one node.
"""

from django.db import connection, transaction
from django.db.models import Max

from memories.models import Change, PendingChange

BATCH_SIZE = 1000
# So that one request, or one project's flood, takes a bounded time.
MAX_BATCHES = 10
# The first key of the publishers' advisory locks; the second is the project.
LOCKS = 1

_COLUMNS = ("type", "subject_id", "memory_id", "erasure_id", "at")
# Only rows that this statement really deletes are published, so none is published twice.
_TAKE = f"DELETE FROM memories_pendingchange WHERE id = ANY(%s) RETURNING id, {', '.join(_COLUMNS)}"


def publish(project_id: int) -> None:
    """Readers call this, and so see every change that was committed before they asked, short of a great backlog."""
    for _ in range(MAX_BATCHES):
        if not PendingChange.objects.filter(project=project_id).exists() or _publish_batch(project_id) < BATCH_SIZE:
            return


def publish_all() -> None:
    for project_id in PendingChange.objects.values_list("project", flat=True).distinct():
        publish(project_id)


def last_position(project_id: int) -> int:
    """Retention keeps the last change, so a number is never given out again."""
    return Change.objects.filter(project=project_id).aggregate(last=Max("position"))["last"] or 0


@transaction.atomic
def _publish_batch(project_id: int) -> int:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s, %s)", [LOCKS, project_id])
        oldest = PendingChange.objects.filter(project=project_id).order_by("pk").values_list("pk", flat=True)
        cursor.execute(_TAKE, [list(oldest[:BATCH_SIZE])])
        taken = sorted(cursor.fetchall())
    Change.objects.bulk_create(
        Change(project_id=project_id, position=position, **dict(zip(_COLUMNS, values, strict=True)))
        for position, (_, *values) in enumerate(taken, last_position(project_id) + 1)
    )
    return len(taken)
