"""A worker's hold on one job. Nothing that a handler writes is committed without it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.expressions import CombinedExpression
from django.db.models.functions import Now
from django.utils import timezone
from pydantic import JsonValue

from memories.models import Job, JobState, Observation, ObservationStatus, Subject

SLICE_SECONDS = 3


class LeaseLost(Exception):
    """The job was deleted or given to another worker."""


class Again(Exception):
    """Stop here and run the job again soon, at the cost of no attempt."""


def lease_end() -> CombinedExpression:
    """On the database's clock, the only one that all hosts share."""
    return Now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


class Lease:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.finished = False
        self._subject = job.subject
        self._started = time.monotonic()

    @property
    def subject(self) -> Subject:
        """As it was when the job started, or at the latest step."""
        assert self._subject is not None, "this job belongs to no subject"
        return self._subject

    @property
    def observation(self) -> Observation:
        assert self.job.observation is not None, "this job belongs to no observation"
        return self.job.observation

    @property
    def row(self) -> QuerySet[Job]:
        """The job's row, for as long as this lease holds it."""
        return Job.objects.filter(pk=self.job.pk, state=JobState.RUNNING, lease_token=self.job.lease_token)

    @contextmanager
    def step(self, **progress: JsonValue) -> Iterator[None]:
        """A transaction under the subject's lock. `progress` joins `job.args` with it, for a later run to resume."""
        with transaction.atomic():
            self._lock_subject()
            args = self.job.args | progress
            if not self.row.update(args=args, lease_until=lease_end()):
                raise LeaseLost
            yield
        self.job.args = args

    def note(self, **progress: JsonValue) -> None:
        """A step that only records progress."""
        with self.step(**progress):
            pass

    @contextmanager
    def finish(self) -> Iterator[None]:
        """The last step: its results and "done" commit together."""
        with self.step():
            yield
            self.row.update(state=JobState.DONE, finished_at=timezone.now(), lease_until=None, error="")
        self.finished = True

    def finish_observation(self) -> None:
        """Within `finish`: the observation is fully formed."""
        now = timezone.now()
        Observation.objects.filter(pk=self.observation.pk).exclude(status=ObservationStatus.DONE).update(
            status=ObservationStatus.DONE, finished_at=now, recallable_at=self.observation.recallable_at or now
        )

    def take_turns(self) -> None:
        """Between steps: give the worker to others once this job has had its slice."""
        if time.monotonic() - self._started > SLICE_SECONDS:
            raise Again

    def record_usage(self, prompt_tokens: int, completion_tokens: int) -> None:
        """Outside a step, so that tokens count even where the attempt fails."""
        Job.objects.filter(pk=self.job.pk).update(
            prompt_tokens=F("prompt_tokens") + prompt_tokens,
            completion_tokens=F("completion_tokens") + completion_tokens,
        )

    def _lock_subject(self) -> None:
        if self._subject is None:
            return
        subject = Subject.objects.select_for_update(no_key=True).filter(pk=self._subject.pk).first()
        if subject is None or subject.erasing:
            raise LeaseLost
        if subject.deletions != self._subject.deletions:
            raise Again
        subject.project = self.job.project
        self._subject = subject
