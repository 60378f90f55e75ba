"""How long raw observations, logged recalls and finished jobs are kept. Each period counts from receipt."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from lifecycle.batches import BATCH_SIZE
from memories.jobs.lease import Lease
from memories.models import Candidate, Job, JobState, Observation, ObservationStatus, Project
from retrieval.log_removal import expire_recalls
from retrieval.tallies import prune_tallies


def apply_retention(lease: Lease) -> None:
    project, now = lease.job.project, timezone.now()
    periods = project.policy.retention
    rules: list[tuple[int | None, Callable[[Project, datetime], int]]] = [
        (periods.observation_days, purge_observations),
        (periods.recall_log_days, expire_recalls),
        (periods.job_days, delete_finished_jobs),
    ]
    for days, remove_batch in rules:
        while days is not None and remove_batch(project, now - timedelta(days=days)):
            lease.take_turns()
    with lease.finish():
        prune_tallies(project, now)


@transaction.atomic
def purge_observations(project: Project, before: datetime) -> int:
    """Leave stubs, so that evidence, which has its own quotes, still resolves. What is not yet formed is kept."""
    unfinished = Job.objects.filter(observation=OuterRef("pk")).exclude(state=JobState.DONE)
    old = Observation.objects.filter(
        ~Exists(unfinished), project=project, received_at__lt=before, purged_at=None, status=ObservationStatus.DONE
    )
    ids = list(old.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True)[:BATCH_SIZE])
    Candidate.objects.filter(observation__in=ids).delete()
    return Observation.objects.filter(pk__in=ids).update(content=[], metadata={}, purged_at=timezone.now())


def delete_finished_jobs(project: Project, before: datetime) -> int:
    """A failed job stays until somebody retries it or deletes its observation."""
    old = project.jobs.filter(state=JobState.DONE, finished_at__lt=before)
    return Job.objects.filter(pk__in=old.values("pk")[:BATCH_SIZE]).delete()[0]
