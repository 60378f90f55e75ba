"""The recall log, each memory's use, the rollups behind the dashboard, and the segments of large subjects."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Self
from uuid import UUID, uuid4

from django.contrib.postgres.expressions import ArraySubquery
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Cast
from django.utils import timezone

from memories.database.scope import subject_scope
from memories.errors import NotFound
from memories.fingerprints import fingerprint
from memories.models import Family, Project, Subject, SubjectName
from retrieval.recall_ids import until_logged

# As if every memory began with this many neutral verdicts, so that one verdict moves it only a little.
PRIOR_VERDICTS = 2
# Stands for the subject of a recall that named none that exists.
NO_SUBJECT = 0
# The recalls with a verdict on some memory.
JUDGED = Q(relevant__overlap=[True, False])


class LoggedRecallQuerySet(models.QuerySet["LoggedRecall"]):
    def in_project(self, project: Project) -> Self:
        erasing = Subject.objects.filter(project=project, erasing=True).values("pk")
        return self.filter(project=project).exclude(subject_ids__overlap=ArraySubquery(erasing))

    def of(self, subject_id: int) -> Self:
        """The recalls that searched this subject, alone or with others."""
        with subject_scope(subject_id):
            holders = list(LogPointer.objects.filter(subject=subject_id).values_list("holder_id", flat=True))
        return self.filter(subject__in=[subject_id, *holders], subject_ids__contains=[subject_id])

    def only_over(self, project: Project, subject_names: Collection[str]) -> Self:
        """The recalls that are not known to have named any other subject."""
        known = SubjectName.objects.ids(project, subject_names)
        own = [fingerprint(project.pk, name) for name in subject_names]
        no_other_unknown = Q(unknown_subjects=None) | Q(unknown_subjects__contained_by=own)
        return self.filter(no_other_unknown, subject_ids__contained_by=known, project=project)

    def find(self, project: Project, pk: UUID) -> "LoggedRecall":
        looks = (self.filter(project=project, pk=pk).first() for _ in until_logged(pk))
        logged = next(filter(None, looks), None)
        if logged is None or logged.is_being_erased:
            raise NotFound("No such recall")
        return logged


@dataclass(frozen=True)
class Delivery:
    """A memory that a recall returned, and what the caller said of it."""

    recall: "LoggedRecall"
    rank: int
    memory_id: UUID
    revision: int
    score: float
    used: bool | None
    relevant: bool | None


class LoggedRecall(models.Model):
    """One row a recall, kept with one of the subjects that it searched. Erasing any of them deletes it."""

    id = models.UUIDField(primary_key=True)
    # No constraint: checking it would have every recall of the project lock one row.
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    # The holder: the smallest of `subject_ids`, or `NO_SUBJECT`. Each of the others has a `LogPointer` to it.
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    subject_ids = ArrayField(models.BigIntegerField(), default=list, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # A `Route`, or empty where 0.1.0 logged it.
    route = models.CharField(max_length=16, blank=True, default="")
    # The request without its subjects. Null where it named no known subject, or held words that were deleted.
    request = models.JSONField(null=True, blank=True)
    # The fingerprints of the subjects that it named and that did not exist, by which their erasure finds the request.
    unknown_subjects = ArrayField(models.CharField(max_length=64), null=True, blank=True)
    playground = models.BooleanField(default=False)
    returned = models.PositiveSmallIntegerField(default=0)
    latency_ms = models.FloatField(default=0)
    tokens = models.PositiveIntegerField(default=0)
    degraded = ArrayField(models.CharField(max_length=64), default=list, blank=True)
    use_reported = models.BooleanField(default=False)
    # The caller listed what it used, so an answer no longer changes that.
    use_stated = models.BooleanField(default=False)

    # By rank. A deleted memory leaves a null id, and the last two are empty until there is feedback.
    memory_ids = ArrayField(models.UUIDField(null=True), default=list, blank=True)
    revisions = ArrayField(models.PositiveIntegerField(), default=list, blank=True)
    scores = ArrayField(models.FloatField(), default=list, blank=True)
    used = ArrayField(models.BooleanField(null=True), default=list, blank=True)
    relevant = ArrayField(models.BooleanField(null=True), default=list, blank=True)

    objects = LoggedRecallQuerySet.as_manager()

    class Meta:
        verbose_name = "recall"
        indexes = (
            models.Index(fields=["project", "created_at"], name="recall_listing"),
            models.Index(fields=["subject", "created_at"], name="recall_of_subject"),
            GinIndex(fields=["unknown_subjects"], condition=Q(unknown_subjects__isnull=False), name="recall_unknown"),
        )

    def __str__(self) -> str:
        return f"recall:{self.pk}"

    @property
    def query(self) -> str | None:
        return str(self.request["query"]) if self.request else None

    @property
    def deliveries(self) -> dict[UUID, Delivery]:
        rows = zip_longest(self.memory_ids, self.revisions, self.scores, self.used, self.relevant)
        return {
            pk: Delivery(self, rank, pk, revision, score, used, relevant)
            for rank, (pk, revision, score, used, relevant) in enumerate(rows, 1)
            if pk
        }

    @cached_property
    def subjects(self) -> list[Subject]:
        """In the order of the request."""
        load_subjects([self])
        return self.subjects

    @property
    def is_being_erased(self) -> bool:
        return any(subject.erasing for subject in self.subjects)


def load_subjects(recalls: Collection[LoggedRecall]) -> None:
    """Fill in `subjects` for all of them with one query."""
    with subject_scope(None):
        found = Subject.objects.in_bulk({pk for logged in recalls for pk in logged.subject_ids})
    for logged in recalls:
        logged.subjects = [found[pk] for pk in logged.subject_ids if pk in found]


class LogPointer(models.Model):
    """Some recalls that searched this subject are logged with another, the holder."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+", db_index=False)
    holder_id = models.BigIntegerField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["subject", "holder_id"], name="one_log_pointer"),)

    def __str__(self) -> str:
        return f"log-pointer:{self.pk}"


class MemoryUse(models.Model):
    """A memory's last use and feedback counts, which outlive the log. One that was never recalled has no row."""

    memory = models.OneToOneField(Family, models.CASCADE, primary_key=True, related_name="use", db_constraint=False)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    last_used_at = models.DateTimeField(null=True, blank=True)
    helpful = models.IntegerField(default=0)
    unhelpful = models.IntegerField(default=0)
    # From -1 to 1.
    usefulness = models.GeneratedField(
        expression=Cast(F("helpful") - F("unhelpful"), models.FloatField())
        / (F("helpful") + F("unhelpful") + PRIOR_VERDICTS),
        output_field=models.FloatField(),
        db_persist=True,
    )

    def __str__(self) -> str:
        return f"use:{self.pk}"


class PendingRollup(models.Model):
    """What a recall, or feedback on one, adds to the rollups. It holds numbers only, and outlives an erasure."""

    # A recall's own id, by which its memories are marked as used; a new one for feedback.
    id = models.UUIDField(primary_key=True)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_constraint=False)
    # The holder of the logged recall, so that the two are written to one place.
    subject = models.ForeignKey(Subject, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    at = models.DateTimeField()
    band = models.PositiveSmallIntegerField()
    counts = models.JSONField()

    def __str__(self) -> str:
        return f"pending-rollup:{self.pk}"


class RecallRollup(models.Model):
    """Sums over a project's recalls, for one latency band in one step of a chart. The bands make a histogram."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    step_seconds = models.PositiveIntegerField()
    start = models.DateTimeField()
    band = models.PositiveSmallIntegerField()

    recalls = models.BigIntegerField(db_default=0)
    empty = models.BigIntegerField(db_default=0)
    degraded = models.BigIntegerField(db_default=0)
    latency_ms = models.FloatField(db_default=0)
    returned = models.BigIntegerField(db_default=0)
    scored = models.BigIntegerField(db_default=0)
    score = models.FloatField(db_default=0)
    cache_hits = models.BigIntegerField(db_default=0)
    cache_lookups = models.BigIntegerField(db_default=0)
    tokens_sent = models.BigIntegerField(db_default=0)
    history_tokens = models.BigIntegerField(db_default=0)
    # Feedback counts in the step of its recall, whenever it arrives.
    reported_recalls = models.BigIntegerField(db_default=0)
    reported_memories = models.BigIntegerField(db_default=0)
    used = models.BigIntegerField(db_default=0)
    judged = models.BigIntegerField(db_default=0)
    relevant = models.BigIntegerField(db_default=0)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["project", "step_seconds", "start", "band"], name="one_rollup"),)

    def __str__(self) -> str:
        return f"rollup:{self.pk}"


class Segment(models.Model):
    """A run of a large subject's entries, packed as `retrieval.scan.sketch` describes. It is never changed."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    model = models.CharField(max_length=255)
    # It covers the subject's entries with an id above the first, and up to the second.
    after_id = models.BigIntegerField()
    last_id = models.BigIntegerField()
    size = models.PositiveIntegerField()
    speakers = ArrayField(models.CharField(max_length=255))
    rows = models.BinaryField()
    windows = models.BinaryField()
    centre = models.BinaryField()
    signs = models.BinaryField()

    def __str__(self) -> str:
        return f"segment:{self.pk}"


class Postings(models.Model):
    """Which rows of a segment hold each of the terms in one hash bucket."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    segment = models.ForeignKey(Segment, models.CASCADE, related_name="+", db_index=False)
    bucket = models.SmallIntegerField()
    packed = models.BinaryField()

    class Meta:
        verbose_name_plural = "postings"
        constraints = (models.UniqueConstraint(fields=["segment", "bucket"], name="one_bucket"),)

    def __str__(self) -> str:
        return f"postings:{self.pk}"
