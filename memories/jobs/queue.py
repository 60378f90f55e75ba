"""Enqueues and retries jobs, in the caller's transaction."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import JsonValue

from memories.jobs.names import JobName
from memories.jobs.notify import notify
from memories.models import Job, JobState, Observation, ObservationStatus, Project, QueueName, Subject
from memories.vocabulary import Origin


def enqueue(
    name: JobName,
    queue: QueueName,
    owner: Project | Subject | Observation,
    *,
    args: Mapping[str, JsonValue] | None = None,
    due_at: datetime | None = None,
    once: bool = False,
) -> Job:
    """Store a job, which is deleted with its owner. With `once`, an equal job that has not started is reused."""
    job = Job(name=name, queue=queue, args=dict(args or {}), due_at=due_at or timezone.now())
    if isinstance(owner, Project):
        job.project_id = owner.pk
    elif isinstance(owner, Subject):
        job.project_id, job.subject_id = owner.project_id, owner.pk
    else:
        job.project_id, job.subject_id, job.observation_id = owner.project_id, owner.subject_id, owner.pk
    job.fairness_key = job.subject_id or 0

    if once:
        identity = json.dumps(
            [name, queue, job.project_id, job.fairness_key, str(job.observation_id), job.args], sort_keys=True
        )
        job.once_key = hashlib.sha256(identity.encode()).hexdigest()
        # The update locks an existing row, so that no worker starts it before the caller's changes are visible.
        Job.objects.bulk_create([job], update_conflicts=True, unique_fields=["once_key"], update_fields=["due_at"])
    else:
        job.save(force_insert=True)
    # Bulk work is found by `run_recovery`, so that a large import does not fill Redis.
    if due_at is None and queue != QueueName.BULK:
        transaction.on_commit(partial(notify, queue))
    return job


def enqueue_each(
    name: JobName, queue: QueueName, observations: Sequence[Observation], *, args: Mapping[str, JsonValue]
) -> None:
    """A job for each of one subject's observations, in this order."""
    Job.objects.bulk_create(
        Job(
            name=name,
            queue=queue,
            args=dict(args),
            project_id=one.project_id,
            subject_id=one.subject_id,
            fairness_key=one.subject_id,
            observation_id=one.pk,
        )
        for one in observations
    )
    if observations and queue != QueueName.BULK:
        transaction.on_commit(partial(notify, queue))


def queue_for(observation: Observation, live: QueueName) -> QueueName:
    """The bulk queue for an import, so that live writes go first; otherwise `live`."""
    return QueueName.BULK if observation.origin == Origin.IMPORT else live


@transaction.atomic
def retry_jobs(jobs: QuerySet[Job]) -> int:
    """Make due now those that wait for another try, and give failed ones a fresh set of attempts. Returns how many."""
    chosen = Job.objects.filter(pk__in=jobs.values("pk"))
    waiting = chosen.retrying().filter(state=JobState.WAITING, due_at__gt=timezone.now())
    hastened = waiting.update(due_at=timezone.now())
    failed = chosen.failed()
    Observation.objects.filter(pk__in=failed.values("observation_id"), status=ObservationStatus.FAILED).update(
        status=ObservationStatus.PENDING, finished_at=None
    )
    for queue in QueueName:
        transaction.on_commit(partial(notify, queue))
    return hastened + failed.update(state=JobState.WAITING, attempts=0, due_at=timezone.now(), finished_at=None)
