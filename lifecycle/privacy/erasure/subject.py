"""Erasing a whole subject. It finds from the schema each table with a cascading foreign key to the subject."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import CASCADE, FileField, ManyToOneRel, QuerySet

from memories.errors import JobError
from memories.models import Candidate, Observation, SpentKey, Subject
from retrieval.models import LoggedRecall
from retrieval.usage.log_removal import erase_recalls

BATCH_SIZE = 500


def erase_subject_batch(subject: Subject) -> Counter[str] | None:
    """Delete one batch of rows and return the counts. None if only the subject's own row is left."""
    if recalls := erase_recalls(subject):
        return Counter({LoggedRecall._meta.label: recalls})
    # Candidates first, which deleting a family would only update; then families, which take the search tables along.
    first: list[QuerySet[Any]] = [Candidate.objects.filter(subject=subject), subject.families.all()]
    for rows in (*first, subject.observations.all(), *_rows_of(subject.pk)):
        if batch := list(rows.values_list("pk", flat=True)[:BATCH_SIZE]):
            if rows.model is Observation:
                SpentKey.objects.remember(rows.filter(pk__in=batch), erased=True)
            return _delete(rows.model._base_manager.filter(pk__in=batch))
    return None


def finish_subject(subject: Subject) -> None:
    """Remove its own row, then check that no table has anything left."""
    subject_id = subject.pk
    subject.delete()
    if left := [rows.model._meta.db_table for rows in _rows_of(subject_id) if rows.exists()]:
        raise JobError(f"Data is left in {', '.join(left)}")


def _delete(rows: QuerySet[Any]) -> Counter[str]:
    """Delete the rows' files and then the rows, so that a crash leaves no orphaned file."""
    for field in rows.model._meta.fields:
        if isinstance(field, FileField):
            for name in filter(None, rows.values_list(field.name, flat=True)):
                field.storage.delete(name)
    return Counter(rows.only("pk").delete()[1])


def _rows_of(subject_id: int) -> Iterator[QuerySet[Any]]:
    for relation in Subject._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel) and relation.on_delete is CASCADE:
            yield relation.field.model._base_manager.filter(**{relation.field.name: subject_id})
