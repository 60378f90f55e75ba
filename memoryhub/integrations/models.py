import uuid
from enum import StrEnum
from typing import Self

from django.db import models
from django.utils import timezone

from memories.models import Project, Subject


class ImportStatus(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class ImportQuerySet(models.QuerySet["Import"]):
    def in_project(self, project: Project) -> Self:
        return self.filter(project=project).exclude(subject__erasing=True).order_by("-created_at")


class Import(models.Model):
    """One file's way in. It holds counts and positions, never a name or a word of the file."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    # None where the records name their own.
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, blank=True, related_name="+")
    # Emptied when the import ends.
    upload = models.FileField(upload_to="uploads", blank=True)
    dry_run = models.BooleanField(default=False)
    format = models.CharField(max_length=16)

    size = models.PositiveBigIntegerField(default=0)
    bytes_read = models.PositiveBigIntegerField(default=0)
    # Where to go on: the records that are done, and how much of the next.
    records = models.PositiveIntegerField(default=0)
    offset = models.PositiveIntegerField(default=0)
    stored = models.PositiveIntegerField(default=0)
    known = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)
    problems = models.JSONField(default=list, blank=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = ImportQuerySet.as_manager()

    def __str__(self) -> str:
        return f"import:{self.pk}"

    @property
    def status(self) -> ImportStatus:
        if self.finished_at:
            return ImportStatus.FAILED if self.error else ImportStatus.DONE
        return ImportStatus.RUNNING if self.bytes_read else ImportStatus.WAITING

    @property
    def percent(self) -> int:
        if self.status == ImportStatus.DONE:
            return 100
        return min(99, 100 * self.bytes_read // max(self.size, 1))
