import uuid
from enum import StrEnum
from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from memories.models import Observation, Project, Subject, SubjectName


class ImportStatus(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    FORMING = "forming"
    DONE = "done"
    PARTLY_FAILED = "partly_failed"
    FAILED = "failed"


class ImportQuerySet(models.QuerySet["Import"]):
    def in_project(self, project: Project) -> Self:
        not_erasing = Q(subject=None) | Q(Exists(SubjectName.objects.filter(subject=OuterRef("subject"))))
        return self.filter(not_erasing, project=project).order_by("-created_at")


class Import(models.Model):
    """The progress of one file's import. It holds counts and positions, never the file's name or text."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    # None where the records name their own.
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, blank=True, related_name="+", db_constraint=False)
    # These two are emptied when the import ends. The name is that of a dry run's subject, which is not made for it.
    subject_name = models.CharField(max_length=255, blank=True, default="")
    upload = models.FileField(upload_to="uploads", blank=True)
    dry_run = models.BooleanField(default=False)
    format = models.CharField(max_length=16)

    size = models.PositiveBigIntegerField(default=0)
    bytes_read = models.PositiveBigIntegerField(default=0)
    # Counted only in a small file.
    total_records = models.PositiveIntegerField(null=True, blank=True)
    # Where to resume: the number of finished records, and of finished entries in the next.
    records = models.PositiveIntegerField(default=0)
    offset = models.PositiveIntegerField(default=0)
    stored = models.PositiveIntegerField(default=0)
    known = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)
    # Those of the skipped that were erased or deleted before.
    erased = models.PositiveIntegerField(default=0)
    problems = models.JSONField(default=list, blank=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = ImportQuerySet.as_manager()

    def __str__(self) -> str:
        return f"import:{self.pk}"

    @property
    def status(self) -> ImportStatus:
        """Of reading the file. `imports.progress` also knows whether the observations have been formed."""
        if self.finished_at:
            return ImportStatus.FAILED if self.error else ImportStatus.DONE
        return ImportStatus.RUNNING if self.records or self.offset else ImportStatus.WAITING

    @property
    def came_to_nothing(self) -> bool:
        return self.format != "memoryhub" and not (self.stored or self.known or self.erased)

    @property
    def percent(self) -> int:
        if self.status == ImportStatus.DONE:
            return 100
        return min(99, 100 * self.bytes_read // max(self.size, 1))


class ImportedObservation(models.Model):
    """An observation that an upload stored."""

    observation = models.OneToOneField(
        Observation, models.CASCADE, primary_key=True, related_name="imported", db_constraint=False
    )
    run = models.ForeignKey(Import, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"imported:{self.pk}"
