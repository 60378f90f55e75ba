"""Records changes in the transaction that makes them. The caller holds the subject's lock, which keeps their order."""

from collections.abc import Iterable
from itertools import groupby
from uuid import UUID

from django.db import connection
from django.utils import timezone

from memories.models import ChangeType, Family, PendingChange, Subject

# What a reader is told of. `record_saving` leaves `disputed` to the code that derives it.
WATCHED = (
    *("current_revision_id", "valid_from", "valid_until", "outdated_at"),
    *("type", "key", "topic", "scope", "metadata", "pinned"),
    *("forgotten_at", "silenced", "merged_into_id", "archived_at", "stale"),
)

_RECORD = """
    INSERT INTO memories_pendingchange (project_id, subject_id, memory_id, type, at)
    SELECT project_id, id, memory_id, %(type)s, %(at)s
    FROM memories_subject, unnest(%(memories)s::uuid[]) WITH ORDINALITY AS changed (memory_id, place)
    WHERE id = %(subject)s ORDER BY place
"""


def record_changes(type: ChangeType, subject_id: int, memory_ids: Iterable[UUID]) -> None:
    if memories := list(memory_ids):
        values = {"type": type.value, "at": timezone.now(), "subject": subject_id, "memories": memories}
        with connection.cursor() as cursor:
            cursor.execute(_RECORD, values)


def record_formed(families: Iterable[Family]) -> None:
    for subject_id, of_subject in groupby(families, key=lambda family: family.subject_id):
        record_changes(ChangeType.FORMED, subject_id, [family.pk for family in of_subject])


def record_saving(family: Family) -> None:
    """Call this before a family is saved: it records how that differs from its row, if it does."""
    if family.is_forming:
        # Its first save only completes it.
        family.is_forming = False
        return
    stored = Family.objects.filter(subject=family.subject_id).values(*WATCHED).get(pk=family.pk)
    was_forgotten, is_forgotten = stored["forgotten_at"] or stored["silenced"], family.forgotten_at or family.silenced
    if is_forgotten and not was_forgotten:
        record_changes(ChangeType.FORGOTTEN, family.subject_id, [family.pk])
    elif not is_forgotten and (was_forgotten or (stored["archived_at"] and not family.archived_at)):
        record_changes(ChangeType.RESTORED, family.subject_id, [family.pk])
    elif any(getattr(family, name) != value for name, value in stored.items()):
        record_changes(ChangeType.CHANGED, family.subject_id, [family.pk])


def record_erasure(subject: Subject, erasure_id: UUID) -> None:
    """One change stands for all of the subject's memories."""
    whose = {"project_id": subject.project_id, "subject_id": subject.pk}
    PendingChange.objects.create(type=ChangeType.ERASED, erasure_id=erasure_id, at=timezone.now(), **whose)
