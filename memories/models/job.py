from enum import StrEnum
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from memories.models.observation import Observation
from memories.models.project import Project
from memories.models.subject import Subject
from memories.vocabulary import choices


class QueueName(StrEnum):
    """In order of urgency. A worker that serves several queues empties the earlier ones first."""

    EPISODES = "episodes"
    KNOWLEDGE = "knowledge"
    BULK = "bulk"


class JobState(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class JobQuerySet(models.QuerySet["Job"]):
    def due(self) -> Self:
        return self.filter(state=JobState.WAITING, due_at__lte=timezone.now())

    def pending(self) -> Self:
        """Waiting, running or retrying; not what is scheduled for later."""
        started_or_due = Q(due_at__lte=timezone.now()) | Q(started_at__isnull=False)
        return self.filter(started_or_due, state__in=[JobState.WAITING, JobState.RUNNING])

    def failed(self) -> Self:
        return self.filter(state=JobState.FAILED)

    def retrying(self) -> Self:
        """Unfinished, and the last try ended in an outage or an error."""
        return self.filter(state__in=[JobState.WAITING, JobState.RUNNING]).exclude(error="")


class Job(models.Model):
    """A durable row of work. It holds identifiers and counts, never remembered text."""

    name = models.CharField(max_length=32)
    queue = models.CharField(max_length=16, choices=choices(QueueName))
    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs", db_index=False)
    subject = models.ForeignKey(
        Subject, models.CASCADE, null=True, blank=True, related_name="jobs", db_constraint=False
    )
    observation = models.ForeignKey(
        Observation, models.CASCADE, null=True, blank=True, related_name="jobs", db_constraint=False
    )
    # Workers serve these keys round robin: the subject's id, or 0 for a project's own work.
    fairness_key = models.BigIntegerField(default=0)
    args = models.JSONField(default=dict, blank=True)
    # Set until the job starts, so that asking for the same work again adds no second row.
    once_key = models.CharField(max_length=64, null=True, blank=True, unique=True)

    state = models.CharField(max_length=16, choices=choices(JobState), default=JobState.WAITING.value)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)
    lease_token = models.UUIDField(null=True, blank=True)
    lease_until = models.DateTimeField(null=True, blank=True)
    error = models.CharField(max_length=500, blank=True)
    prompt_tokens = models.PositiveBigIntegerField(default=0)
    completion_tokens = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        indexes = (
            models.Index(
                fields=["queue", "project", "fairness_key", "id"], condition=Q(state="waiting"), name="job_waiting"
            ),
            models.Index(fields=["lease_until"], condition=Q(state="running"), name="job_running"),
            models.Index(fields=["project", "state", "finished_at"], name="job_state"),
        )

    def __str__(self) -> str:
        return f"job:{self.pk}"

    @property
    def can_be_retried(self) -> bool:
        is_backing_off = self.state == JobState.WAITING and bool(self.error) and self.due_at > timezone.now()
        return is_backing_off or self.state == JobState.FAILED
