"""The change feed. It holds ids and times alone, so it has no foreign key to a subject, and outlives an erasure."""

from enum import StrEnum

from django.db import models
from django.db.models import Q

from memories.models.project import Project
from memories.vocabulary import choices


class ChangeType(StrEnum):
    FORMED = "formed"
    CHANGED = "changed"
    DISPUTED = "disputed"
    FORGOTTEN = "forgotten"
    RESTORED = "restored"
    DELETED = "deleted"
    ERASED = "erased"


class ChangeFields(models.Model):
    type = models.CharField(max_length=16, choices=choices(ChangeType))
    subject_id = models.BigIntegerField()
    # An erasure has the second, and every other change the first.
    memory_id = models.UUIDField(null=True, blank=True)
    erasure_id = models.UUIDField(null=True, blank=True)
    at = models.DateTimeField()

    class Meta:
        abstract = True


class PendingChange(ChangeFields):
    """A change as its transaction wrote it, beside its subject's rows. It has no place in the feed yet."""

    # A constraint would make every writer lock the project's row.
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_constraint=False, db_index=False)

    class Meta:
        indexes = (models.Index(fields=["project", "id"], name="pending_change_order"),)

    def __str__(self) -> str:
        return f"pending-change:{self.pk}"


class Change(ChangeFields):
    project = models.ForeignKey(Project, models.CASCADE, related_name="changes", db_index=False)
    # Counts from 1 in its project, with no gaps.
    position = models.PositiveBigIntegerField()

    class Meta:
        indexes = (
            models.Index(fields=["subject_id", "position"], name="change_of_subject"),
            models.Index(fields=["erasure_id"], condition=Q(erasure_id__isnull=False), name="change_of_erasure"),
        )
        constraints = (models.UniqueConstraint(fields=["project", "position"], name="one_position"),)

    def __str__(self) -> str:
        return f"change:{self.position}"
