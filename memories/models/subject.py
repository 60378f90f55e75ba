from typing import Self, TypeVar

from django.db import models
from django.db.models import Q
from django.utils import timezone

from memories.errors import NotFound
from memories.models.project import Project

Row = TypeVar("Row", bound=models.Model)


class SubjectQuerySet(models.QuerySet["Subject"]):
    def in_project(self, project: Project) -> Self:
        return self.filter(project=project, erasing=False)

    def named(self, project: Project, name: str) -> "Subject":
        subject = self.in_project(project).filter(name=name).first()
        if subject is None:
            raise NotFound("No such subject")
        return subject


class Subject(models.Model):
    """Whose memory it is: the partition for search, locking and erasure."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="subjects")
    name = models.CharField(max_length=255)
    # Hidden from every door. A later write under the same name starts a new subject.
    erasing = models.BooleanField(default=False)
    # A decision made against one version of the facts is not committed against another.
    facts_version = models.PositiveBigIntegerField(default=0)
    # Counts deletions of content, so that a job which read its sources before one writes nothing.
    deletions = models.PositiveBigIntegerField(default=0)
    history_tokens = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now)
    maintained_at = models.DateTimeField(null=True, blank=True)

    objects = SubjectQuerySet.as_manager()

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["project", "name"], condition=Q(erasing=False), name="one_name"),
        )

    def __str__(self) -> str:
        return f"subject:{self.pk}"


class OwnedQuerySet(models.QuerySet[Row]):
    """Rows that lead to a subject. Doors reach them through `in_project`, which leaves out what is being erased."""

    def in_project(self, project: Project) -> Self:
        return self.filter(subject__project=project, subject__erasing=False)

    def find(self, project: Project, pk: object) -> Row:
        row = self.in_project(project).select_related("subject").filter(pk=pk).first()
        if row is None:
            raise NotFound(f"No such {self.model._meta.verbose_name}")
        return row


class Block(models.Model):
    """An erased subject or speaker whose later writes are refused, known only by a keyed hash."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    fingerprint = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"block:{self.pk}"
