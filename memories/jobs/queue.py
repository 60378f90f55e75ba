"""Asking for work, in the caller's own transaction."""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import JsonValue

from memories.jobs.doorbell import ring
from memories.jobs.names import JobName
from memories.models import Job, JobState, Lane, Observation, ObservationStatus, Project, Subject
from memories.vocabulary import Origin


def enqueue(
    name: JobName,
    lane: Lane,
    owner: Project | Subject | Observation,
    *,
    args: Mapping[str, JsonValue] | None = None,
    due_at: datetime | None = None,
    once: bool = False,
) -> Job:
    """Store a job, which goes when its owner is deleted. With `once`, an equal job that has not started serves."""
    job = Job(name=name, lane=lane, args=dict(args or {}), due_at=due_at or timezone.now())
    if isinstance(owner, Project):
        job.project_id = owner.pk
    elif isinstance(owner, Subject):
        job.project_id, job.subject_id = owner.project_id, owner.pk
    else:
        job.project_id, job.subject_id, job.observation_id = owner.project_id, owner.subject_id, owner.pk
    job.flow = job.subject_id or 0

    if once:
        identity = json.dumps([name, lane, job.project_id, job.flow, str(job.observation_id), job.args], sort_keys=True)
        job.once_key = hashlib.sha256(identity.encode()).hexdigest()
        # The update locks an existing row, so that no worker starts it before the caller's changes are visible.
        Job.objects.bulk_create([job], update_conflicts=True, unique_fields=["once_key"], update_fields=["due_at"])
    else:
        job.save(force_insert=True)
    # Bulk work is found by the sweep, so that a large import does not fill Redis.
    if due_at is None and lane != Lane.BULK:
        transaction.on_commit(partial(ring, lane))
    return job


def lane_for(observation: Observation, live: Lane) -> Lane:
    """Imported history never goes ahead of live writes."""
    return Lane.BULK if observation.origin == Origin.IMPORT else live


@transaction.atomic
def retry_jobs(jobs: QuerySet[Job]) -> int:
    """Give the failed ones among these a fresh set of attempts. Returns how many."""
    failed = Job.objects.failed().filter(pk__in=jobs.values("pk"))
    Observation.objects.filter(pk__in=failed.values("observation_id"), status=ObservationStatus.FAILED).update(
        status=ObservationStatus.PENDING, finished_at=None
    )
    for lane in Lane:
        transaction.on_commit(partial(ring, lane))
    return failed.update(state=JobState.WAITING, attempts=0, due_at=timezone.now(), finished_at=None)
