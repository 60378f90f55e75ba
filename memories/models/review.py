import uuid
from enum import StrEnum
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from memories.models.family import Family
from memories.models.project import Project
from memories.models.subject import OwnedQuerySet, Subject
from memories.vocabulary import choices


class ReviewAction(StrEnum):
    KEEP_EXISTING = "keep_existing"
    CHANGED = "changed"
    CORRECTED = "corrected"
    KEEP_BOTH = "keep_both"
    MERGE = "merge"


class ReviewQuerySet(OwnedQuerySet["Review"]):
    def in_project(self, project: Project) -> Self:
        return super().in_project(project).filter(existing__deleting=False, rival__deleting=False)

    def open(self) -> Self:
        """The undecided reviews of which neither memory is forgotten, merged or being deleted."""
        live = {"forgotten_at": None, "merged_into": None, "deleting": False}
        sides = {f"{side}__{field}": value for side in ("existing", "rival") for field, value in live.items()}
        return self.filter(resolved_at=None, **sides)


class Review(models.Model):
    """A contradiction for a person to decide. `rival` is the conflicting memory; both can be recalled."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="reviews")
    existing = models.ForeignKey(Family, models.CASCADE, related_name="challenges")
    rival = models.ForeignKey(Family, models.CASCADE, related_name="rivalries")
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    action = models.CharField(max_length=16, choices=choices(ReviewAction), blank=True)
    actor = models.CharField(max_length=255, blank=True)
    resolved_at = models.DateTimeField(null=True, blank=True)
    # What the action did, as ids and numbers, so that it can be undone.
    effects = models.JSONField(default=dict, blank=True)

    objects = ReviewQuerySet.as_manager()

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["existing", "rival"], condition=Q(resolved_at=None), name="one_open_review"
            ),
        )

    def __str__(self) -> str:
        return f"review:{self.pk}"
