import uuid
from enum import StrEnum
from typing import Self

from django.db import models
from django.utils import timezone

from memories.errors import NotFound
from memories.fingerprints import fingerprint
from memories.models import Project, Subject
from memories.vocabulary import choices


class ErasureStatus(StrEnum):
    PENDING = "pending"
    DONE = "done"


class ErasureQuerySet(models.QuerySet["Erasure"]):
    def in_project(self, project: Project) -> Self:
        return self.filter(project=project).order_by("-accepted_at")

    def find(self, project: Project, pk: uuid.UUID | str) -> "Erasure":
        erasure = self.in_project(project).filter(pk=pk).first()
        if erasure is None:
            raise NotFound("No such erasure")
        return erasure

    def about(self, project: Project, subject_name: str, speaker: str = "") -> Self:
        return self.in_project(project).filter(fingerprint=fingerprint(project.pk, subject_name, speaker))

    def unfinished(self) -> Self:
        return self.filter(status=ErasureStatus.PENDING)


class Erasure(models.Model):
    """A request to erase a subject or one of its speakers. Once done it is the receipt, and names nobody."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="erasures")
    fingerprint = models.CharField(max_length=64, db_index=True)
    of_speaker = models.BooleanField(default=False)
    block = models.BooleanField(default=False)
    actor = models.CharField(max_length=255)
    # Both are emptied when it is done.
    subject = models.ForeignKey(Subject, models.SET_NULL, null=True, blank=True, related_name="+")
    speaker = models.CharField(max_length=255, blank=True)

    status = models.CharField(max_length=16, choices=choices(ErasureStatus), default=ErasureStatus.PENDING.value)
    # When the person asked, which may be before it was filed here.
    received_at = models.DateTimeField()
    due_at = models.DateTimeField()
    accepted_at = models.DateTimeField(default=timezone.now)
    # Set only after a check has found nothing left.
    finished_at = models.DateTimeField(null=True, blank=True)
    # Rows of each sort: held at acceptance, and removed so far.
    expected = models.JSONField(default=dict, blank=True)
    counts = models.JSONField(default=dict, blank=True)

    objects = ErasureQuerySet.as_manager()

    class Meta:
        verbose_name = "erasure request"

    def __str__(self) -> str:
        return f"erasure:{self.pk}"

    @property
    def percent(self) -> int:
        if self.status == ErasureStatus.DONE:
            return 100
        return min(99, int(100 * sum(self.counts.values()) / max(1, sum(self.expected.values()))))
