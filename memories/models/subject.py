from collections.abc import Collection
from typing import Any, Self, TypeVar

from django.db import models, transaction
from django.utils import timezone

from memories.database.cluster import has_citus
from memories.errors import NotFound
from memories.models.project import Project

Row = TypeVar("Row", bound=models.Model)


class SubjectQuerySet(models.QuerySet["Subject"]):
    def in_project(self, project: Project) -> Self:
        return self.filter(project=project, erasing=False)

    def called(self, project: Project, *names: str) -> Self:
        """Those of these names that exist. On a cluster, their ids lead to their shards."""
        found = self.in_project(project).filter(name__in=names)
        return found.filter(pk__in=SubjectName.objects.ids(project, names)) if has_citus() else found

    def named(self, project: Project, name: str) -> "Subject":
        subject = self.called(project, name).first()
        if subject is None:
            raise NotFound("No such subject")
        return subject


class Subject(models.Model):
    """The owner of memories, such as a user: the partition for search, locking and erasure."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="subjects", db_constraint=False)
    name = models.CharField(max_length=255)
    # Hidden from every entry point. A later write under the same name starts a new subject.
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
        indexes = (models.Index(fields=["project", "name"], name="subject_named"),)

    def __str__(self) -> str:
        return f"subject:{self.pk}"

    def save(self, *args: Any, **options: Any) -> None:
        """A new subject takes its name, or raises `IntegrityError`."""
        is_new = self._state.adding
        with transaction.atomic(savepoint=False):
            super().save(*args, **options)
            if is_new and not self.erasing:
                SubjectName.objects.create(subject=self, project_id=self.project_id, name=self.name)


class SubjectNameQuerySet(models.QuerySet["SubjectName"]):
    def ids(self, project: Project, names: Collection[str]) -> list[int]:
        return list(self.filter(project=project, name__in=names).values_list("subject", flat=True))


class SubjectName(models.Model):
    """The unique index of the subjects' names, as a table, since no index spans shards. An erasure frees the name."""

    subject = models.OneToOneField(Subject, models.CASCADE, primary_key=True, related_name="+", db_constraint=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=255)

    objects = SubjectNameQuerySet.as_manager()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["project", "name"], name="one_subject_name"),)

    def __str__(self) -> str:
        return f"name:{self.pk}"


class OwnedQuerySet(models.QuerySet[Row]):
    """Rows that belong to a subject. Entry points use `in_project`, which leaves out what is being erased."""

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
