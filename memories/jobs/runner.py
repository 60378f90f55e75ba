"""Runs one job, and handles its failure: retry, reschedule or mark as failed."""

import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from rq.timeouts import JobTimeoutException, TimerDeathPenalty

from memories.database.cluster import has_citus, is_node_failure
from memories.database.scope import subject_scope
from memories.errors import JobError, Outage
from memories.jobs.claim import claim
from memories.jobs.heartbeat import repeating
from memories.jobs.lease import JOB_TIMEOUT_SECONDS, RENEWALS_PER_LEASE, Lease, LeaseLost, Reschedule, lease_end
from memories.models import Job, JobState, Observation, ObservationStatus, QueueName, Subject

logger = logging.getLogger(__name__)

Handlers = Mapping[str, Callable[[Lease], None]]

MAX_WAIT_SECONDS = 300
ERROR_LENGTH = 500
NODE_DOWN = "The database node that holds this subject does not answer"


class JobTimeout(JobTimeoutException):
    """A class of its own, since RQ's timer changes the one that it is given."""


def run_next(queue: QueueName, handlers: Handlers) -> bool:
    """Run one due job of the queue that there is a handler for. False where there was none."""
    if lease := claim(queue, list(handlers)):
        run(lease, handlers)
    return lease is not None


def run(lease: Lease, handlers: Handlers) -> None:
    try:
        with _renewing(lease), subject_scope(lease.job.subject_id), _time_limit():
            lease.begin()
            handlers[lease.job.name](lease)
        if not lease.finished:
            raise JobError("The handler returned without finishing its job")
    except LeaseLost:
        # The row is still ours only where its subject is being erased.
        lease.row.delete()
    except Reschedule as later:
        _reschedule(lease, later.wait_seconds)
    except Outage as outage:
        logger.warning("Job %s (%s) waits out an outage", lease.job.pk, lease.job.name)
        _mark_retried(lease)
        _reschedule(lease, outage.retry_after or _outage_wait(lease.job), str(outage))
    except Exception as error:
        if has_citus() and is_node_failure(error):
            logger.warning("Job %s (%s) waits for a database node", lease.job.pk, lease.job.name)
            _reschedule(lease, _outage_wait(lease.job), NODE_DOWN)
            return
        logger.exception("Job %s (%s) failed on attempt %s", lease.job.pk, lease.job.name, lease.job.attempts)
        if lease.followers:
            # It may be any one's fault, and each runs alone from now on.
            _mark_retried(lease)
            _reschedule(lease, 0)
            return
        # Another exception's message may quote content, as a database error does.
        fail(lease, str(error) if isinstance(error, JobError) else type(error).__name__)


@transaction.atomic
def fail(lease: Lease, error: str, *, if_expired: bool = False) -> None:
    """Back off, or mark the job as failed after its last attempt. `if_expired` spares a lease that was just renewed."""
    job, now = lease.job, timezone.now()
    if job.subject_id:
        # The subject first, as every step and deletion does, or the job and its observation could deadlock.
        Subject.objects.select_for_update(no_key=True).filter(pk=job.subject_id).first()
    failed = job.attempts >= settings.JOB_MAX_ATTEMPTS
    wait = min(settings.JOB_BACKOFF_SECONDS * 2 ** (job.attempts - 1), MAX_WAIT_SECONDS)
    row = lease.row.filter(lease_until__lt=Now()) if if_expired else lease.row
    held = row.update(
        state=JobState.FAILED if failed else JobState.WAITING,
        due_at=now + timedelta(seconds=wait),
        finished_at=now if failed else None,
        lease_until=None,
        error=error[:ERROR_LENGTH],
    )
    if held and job.observation_id:
        observation = _pending_observation(job)
        observation.update(retried=True)
        if failed:
            observation.update(status=ObservationStatus.FAILED, finished_at=now)


def _pending_observation(job: Job) -> QuerySet[Observation]:
    pending = Observation.objects.filter(status=ObservationStatus.PENDING)
    return pending.filter(subject=job.subject_id, pk=job.observation_id) if job.observation_id else pending.none()


def _mark_retried(lease: Lease) -> None:
    """Mark the observation of each job that the lease holds, before another worker can take the job and finish it."""
    # One at a time: without the subject's lock, a statement on several rows could deadlock with a deletion.
    for job in lease.row.only("subject", "observation"):
        _pending_observation(job).update(retried=True)


def _reschedule(lease: Lease, wait: float, cause: str = "") -> None:
    lease.row.update(
        state=JobState.WAITING,
        attempts=F("attempts") - 1,
        due_at=timezone.now() + timedelta(seconds=min(wait, MAX_WAIT_SECONDS)),
        lease_until=None,
        error=cause[:ERROR_LENGTH],
    )


def _outage_wait(job: Job) -> float:
    """A quarter of the time that the job has waited so far: soon after a blip, seldom in a long outage."""
    waited = (timezone.now() - job.started_at).total_seconds() if job.started_at else 0
    return max(float(settings.JOB_BACKOFF_SECONDS), waited / 4)


def _time_limit() -> AbstractContextManager[object]:
    """RQ times its own jobs by a signal, which reaches the main thread alone."""
    if threading.current_thread() is threading.main_thread():
        return nullcontext()
    limit: AbstractContextManager[object] = TimerDeathPenalty(JOB_TIMEOUT_SECONDS, JobTimeout)  # type: ignore[no-untyped-call]
    return limit


def _renewing(lease: Lease) -> AbstractContextManager[None]:
    """Keep the lease while a model or a provider is slow. That of an overdue job runs out, and recovery takes it."""

    def renew() -> None:
        if lease.is_overdue:
            return
        with suppress(DatabaseError):
            lease.row.update(lease_until=lease_end())
        connection.close()

    return repeating(settings.JOB_LEASE_SECONDS / RENEWALS_PER_LEASE, renew)
