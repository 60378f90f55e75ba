"""Running one job, and what each way of failing costs it."""

import logging
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F
from django.utils import timezone

from memories.errors import JobError, Outage
from memories.jobs.claim import claim
from memories.jobs.lease import Again, Lease, LeaseLost, lease_end
from memories.jobs.repeating import repeating
from memories.models import Job, JobState, Lane, Observation, ObservationStatus, Subject

logger = logging.getLogger(__name__)

Handlers = Mapping[str, Callable[[Lease], None]]

MAX_WAIT_SECONDS = 300
RENEWALS_PER_LEASE = 3
ERROR_LENGTH = 500


def run_next(lane: Lane, handlers: Handlers) -> bool:
    """Run one due job of the lane that there is a handler for. False where there was none."""
    lease = claim(lane, list(handlers))
    if lease is None:
        return False
    try:
        with _renewing(lease):
            handlers[lease.job.name](lease)
        if not lease.finished:
            raise JobError("The handler returned without finishing its job")
    except LeaseLost:
        # The row is still ours only where its subject is being erased.
        lease.row.delete()
    except Again:
        _put_back(lease, 0, lease.job.error)
    except Outage as outage:
        logger.warning("Job %s (%s) waits out an outage", lease.job.pk, lease.job.name)
        _put_back(lease, outage.retry_after or _outage_wait(lease.job), str(outage))
    except Exception as error:
        logger.exception("Job %s (%s) failed on attempt %s", lease.job.pk, lease.job.name, lease.job.attempts)
        # Another exception's message may quote content, as a database error does.
        fail(lease, str(error) if isinstance(error, JobError) else type(error).__name__)
    return True


@transaction.atomic
def fail(lease: Lease, error: str) -> None:
    """Back off, or park the job where its attempts are used up."""
    job, now = lease.job, timezone.now()
    if job.subject_id:
        # The subject first, as every step and deletion does, or the job and its observation could deadlock.
        Subject.objects.select_for_update(no_key=True).filter(pk=job.subject_id).first()
    parked = job.attempts >= settings.JOB_MAX_ATTEMPTS
    wait = min(settings.JOB_BACKOFF_SECONDS * 2 ** (job.attempts - 1), MAX_WAIT_SECONDS)
    held = lease.row.update(
        state=JobState.FAILED if parked else JobState.WAITING,
        due_at=now + timedelta(seconds=wait),
        finished_at=now if parked else None,
        lease_until=None,
        error=error[:ERROR_LENGTH],
    )
    if held and job.observation_id:
        observation = Observation.objects.filter(pk=job.observation_id, status=ObservationStatus.PENDING)
        observation.update(retried=True)
        if parked:
            observation.update(status=ObservationStatus.FAILED, finished_at=now)


def _put_back(lease: Lease, wait: float, note: str) -> None:
    lease.row.update(
        state=JobState.WAITING,
        attempts=F("attempts") - 1,
        due_at=timezone.now() + timedelta(seconds=min(wait, MAX_WAIT_SECONDS)),
        lease_until=None,
        error=note[:ERROR_LENGTH],
    )


def _outage_wait(job: Job) -> float:
    """A quarter of the time that the job has waited so far: soon after a blip, seldom in a long outage."""
    waited = (timezone.now() - job.started_at).total_seconds() if job.started_at else 0
    return max(float(settings.JOB_BACKOFF_SECONDS), waited / 4)


def _renewing(lease: Lease) -> AbstractContextManager[None]:
    """Keep the lease while a model or a provider is slow."""

    def renew() -> None:
        with suppress(DatabaseError):
            lease.row.update(lease_until=lease_end())
        connection.close()

    return repeating(settings.JOB_LEASE_SECONDS / RENEWALS_PER_LEASE, renew)
