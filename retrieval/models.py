"""The recall log, each memory's use, and the tallies behind the dashboard. Only `LoggedRecall.request` is content."""

from typing import Self
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F
from django.db.models.functions import Cast
from django.utils import timezone

from memories.errors import NotFound
from memories.models import Family, Project, Subject

# As if every memory began with this many neutral verdicts, so that one verdict moves it only a little.
PRIOR_VERDICTS = 2


class LoggedRecallQuerySet(models.QuerySet["LoggedRecall"]):
    def in_project(self, project: Project) -> Self:
        return self.filter(project=project).exclude(links__subject__erasing=True)

    def find(self, project: Project, pk: UUID) -> "LoggedRecall":
        logged = self.in_project(project).filter(pk=pk).first()
        if logged is None:
            raise NotFound("No such recall")
        return logged


class LoggedRecall(models.Model):
    id = models.UUIDField(primary_key=True)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    subjects = models.ManyToManyField(Subject, through="RecallSubject", related_name="recalls")
    created_at = models.DateTimeField(default=timezone.now)
    # The request without its subjects. Null where it named an unknown subject, or held words that were deleted.
    request = models.JSONField(null=True, blank=True)
    playground = models.BooleanField(default=False)
    returned = models.PositiveSmallIntegerField(default=0)
    latency_ms = models.FloatField(default=0)
    tokens = models.PositiveIntegerField(default=0)
    degraded = ArrayField(models.CharField(max_length=64), default=list, blank=True)
    use_reported = models.BooleanField(default=False)
    # The caller listed what it used, so an answer no longer changes that.
    use_stated = models.BooleanField(default=False)

    objects = LoggedRecallQuerySet.as_manager()

    class Meta:
        verbose_name = "recall"
        indexes = (models.Index(fields=["project", "created_at"], name="recall_listing"),)

    def __str__(self) -> str:
        return f"recall:{self.pk}"

    @property
    def query(self) -> str | None:
        return str(self.request["query"]) if self.request else None


class RecallSubject(models.Model):
    """One of the subjects that a recall searched. Erasing any of them deletes the recall."""

    recall = models.ForeignKey(LoggedRecall, models.CASCADE, related_name="links")
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"recall-subject:{self.pk}"


class Delivery(models.Model):
    """A memory that a recall returned, and what the caller said of it."""

    recall = models.ForeignKey(LoggedRecall, models.CASCADE, related_name="deliveries")
    # No constraint: checking it would lock every returned memory on every recall.
    memory = models.ForeignKey(Family, models.CASCADE, related_name="deliveries", db_constraint=False)
    revision = models.PositiveIntegerField()
    rank = models.PositiveSmallIntegerField()
    score = models.FloatField()
    used = models.BooleanField(null=True, blank=True)
    relevant = models.BooleanField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"delivery:{self.pk}"


class MemoryUse(models.Model):
    """What outlives the log's retention. A memory that was never recalled has no row."""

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


class RecallTally(models.Model):
    """Sums over a project's recalls of like latency in one step of a chart.

    The latency band makes the rows a histogram, and spreads concurrent recalls over several rows.
    """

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
        verbose_name_plural = "recall tallies"
        constraints = (models.UniqueConstraint(fields=["project", "step_seconds", "start", "band"], name="one_tally"),)

    def __str__(self) -> str:
        return f"tally:{self.pk}"
