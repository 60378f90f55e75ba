"""A worker's lease on one job. A handler's writes commit only while it holds the lease."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import cast

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.expressions import CombinedExpression
from django.db.models.functions import Now
from django.utils import timezone
from psycopg.types.json import Jsonb
from pydantic import JsonValue

from memories.database.cluster import until_committed
from memories.models import Job, JobState, Observation, ObservationStatus, Subject, SubjectName
from memories.policy import Policy
from memories.sql import columns_of, fetch, instances

SLICE_SECONDS = 3
# Forming an observation costs little to resume, so it yields this soon if another subject's job is waiting.
SHORT_SLICE_SECONDS = 0.05
RENEWALS_PER_LEASE = 3
# For one run. Jobs work in slices, so only one that hangs comes near it.
JOB_TIMEOUT_SECONDS = 3600

# Every step runs these, and the ORM would take several times as long to write them as PostgreSQL takes to run them.
_LOCK_SUBJECT = f"SELECT {columns_of(one=Subject)} FROM memories_subject one WHERE id = %(subject)s FOR NO KEY UPDATE"
_HELD = "id = ANY(%(jobs)s::bigint[]) AND state = 'running' AND lease_token = %(token)s RETURNING id"
_RENEW = f"UPDATE memories_job SET args = %(args)s, lease_until = statement_timestamp() + %(lease)s WHERE {_HELD}"
_FINISH = f"UPDATE memories_job SET state = 'done', finished_at = %(now)s, lease_until = NULL, error = '' WHERE {_HELD}"
_OTHERS_WAIT = """
    SELECT FROM memories_job
    WHERE state = 'waiting' AND queue = %(queue)s AND due_at <= %(now)s AND fairness_key <> %(key)s LIMIT 1
"""


class LeaseLost(Exception):
    """The job was deleted or given to another worker."""


class Reschedule(Exception):
    """Stop the job and run it again soon, without counting an attempt."""

    def __init__(self, wait_seconds: float = 0) -> None:
        self.wait_seconds = wait_seconds


def lease_end() -> CombinedExpression:
    """The expiry of a lease taken now, on the database's clock, the only one that all hosts share."""
    return Now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


class Lease:
    def __init__(self, job: Job, *, is_first_run: bool = False) -> None:
        self.job = job
        self.is_first_run = is_first_run
        # The ids of further jobs that it holds, as `memories.jobs.group` describes.
        self.followers: list[int] = []
        self.has_stepped = self.finished = False
        self._subject = job.subject if Job.subject.is_cached(job) else None
        self._started = time.monotonic()

    def begin(self) -> None:
        """Read the job's subject, unless it came with the job. That must precede reading anything of the subject's."""
        if self._subject or self.job.subject_id is None:
            return
        for _ in until_committed():
            if subject := Subject.objects.filter(pk=self.job.subject_id).first():
                self.job.subject = self._subject = subject
                return
            if not SubjectName.objects.filter(subject=self.job.subject_id).exists():
                raise LeaseLost

    @property
    def subject(self) -> Subject:
        """The job's subject, as read when the job started or at the latest step."""
        self.begin()
        assert self._subject is not None, "this job belongs to no subject"
        return self._subject

    @property
    def observation(self) -> Observation:
        assert self.job.observation_id is not None, "this job belongs to no observation"
        for _ in until_committed():
            with suppress(Observation.DoesNotExist):
                return cast(Observation, self.job.observation)
            if not self.row.exists():
                break
        raise LeaseLost

    @property
    def is_overdue(self) -> bool:
        """Whether this run has outlasted its timeout, as it can in a call that no exception interrupts."""
        return time.monotonic() - self._started > JOB_TIMEOUT_SECONDS

    @property
    def guidance(self) -> dict[str, JsonValue]:
        """The part of the arguments that an observation's later jobs inherit."""
        return {name: value for name, value in self.job.args.items() if name == "guidance"}

    @property
    def policy(self) -> Policy:
        """The project's, with the topics and instructions that the caller gave for this observation."""
        project, given = self.job.project, self.job.args.get("guidance")
        return Policy.model_validate(project.policy_overrides | given) if given else project.policy

    @property
    def row(self) -> QuerySet[Job]:
        """The job's row and those of its followers, for as long as this lease holds them."""
        return Job.objects.filter(
            pk__in=[self.job.pk, *self.followers], state=JobState.RUNNING, lease_token=self.job.lease_token
        )

    @contextmanager
    def step(self, **progress: JsonValue) -> Iterator[None]:
        """A transaction under the subject's lock. `progress` joins `job.args` with it, for a later run to resume."""
        with transaction.atomic():
            self._lock_subject()
            args = self.job.args | progress
            held = self._update(_RENEW, args=Jsonb(args), lease=timedelta(seconds=settings.JOB_LEASE_SECONDS))
            if not held:
                raise LeaseLost
            if held <= len(self.followers):
                raise Reschedule
            renewed = time.monotonic()
            yield
            # The step's lock on the row has kept the heartbeat thread from renewing the lease.
            if time.monotonic() - renewed > settings.JOB_LEASE_SECONDS / RENEWALS_PER_LEASE:
                self.row.update(lease_until=lease_end())
        self.job.args, self.has_stepped = args, True

    def note(self, **progress: JsonValue) -> None:
        """A step that only records progress."""
        with self.step(**progress):
            pass

    @contextmanager
    def finish(self) -> Iterator[None]:
        """The last step: its results and "done" commit together."""
        with self.step():
            yield
            self._update(_FINISH, now=timezone.now())
        self.finished = True

    def finish_observation(self) -> None:
        """Mark the observation as done. Call it inside `finish`."""
        now = timezone.now()
        Observation.objects.filter(pk=self.observation.pk).exclude(status=ObservationStatus.DONE).update(
            status=ObservationStatus.DONE, finished_at=now, recallable_at=self.observation.recallable_at or now
        )

    def yield_to_others(self) -> None:
        """Raise `Reschedule` once this job has used its time slice. Call it between steps."""
        spent = time.monotonic() - self._started
        if spent > SLICE_SECONDS or (self.job.observation_id and spent > SHORT_SLICE_SECONDS and self._others_wait()):
            raise Reschedule

    def record_usage(self, prompt_tokens: int, completion_tokens: int) -> None:
        """Add to the job's LLM token counts. Call it outside a step, so that a failed attempt counts too."""
        Job.objects.filter(pk=self.job.pk).update(
            prompt_tokens=F("prompt_tokens") + prompt_tokens,
            completion_tokens=F("completion_tokens") + completion_tokens,
        )

    def _others_wait(self) -> bool:
        return bool(fetch(_OTHERS_WAIT, {"queue": self.job.queue, "now": timezone.now(), "key": self.job.fairness_key}))

    def _update(self, statement: str, **values: object) -> int:
        return len(fetch(statement, {"jobs": [self.job.pk, *self.followers], "token": self.job.lease_token, **values}))

    def _lock_subject(self) -> None:
        if self.job.subject_id is None:
            return
        seen = self.subject
        rows = fetch(_LOCK_SUBJECT, {"subject": seen.pk})
        subject = instances(rows[0], Subject)[0] if rows else None
        if subject is None or subject.erasing:
            raise LeaseLost
        if subject.deletions != seen.deletions:
            raise Reschedule
        subject.project = self.job.project
        self._subject = subject
