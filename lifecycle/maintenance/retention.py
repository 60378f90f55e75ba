"""How long raw observations, logged recalls, finished jobs and changes are kept. Each period counts from receipt."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from lifecycle.batches import BATCH_SIZE
from memories.changes.expiry import changes_before, expire_changes
from memories.jobs.lease import Lease
from memories.models import Candidate, Job, JobState, Observation, ObservationStatus, Project
from memories.models.observation import ObservationQuerySet
from memories.projects.tokens import delete_expired_tokens
from retrieval.usage.log_removal import expire_recalls, recalls_before
from retrieval.usage.rollups import prune_rollups


def apply_retention(lease: Lease) -> None:
    project, now = lease.job.project, timezone.now()
    periods = project.policy.retention
    rules: list[tuple[int | None, Callable[[Project, datetime], int]]] = [
        (periods.observation_days, purge_observations),
        (periods.recall_log_days, expire_recalls),
        (periods.job_days, delete_finished_jobs),
        (periods.change_days, expire_changes),
    ]
    for days, remove_batch in rules:
        while days is not None and remove_batch(project, now - timedelta(days=days)):
            lease.yield_to_others()
    with lease.finish():
        prune_rollups(project, now)
        delete_expired_tokens(project)


def count_older(project: Project, period: str, days: int) -> int:
    """How many rows the retention job would remove if this period of `RetentionPolicy` were so many days."""
    rows = {
        "observation_days": _purgeable,
        "recall_log_days": recalls_before,
        "job_days": _finished_jobs,
        "change_days": changes_before,
    }[period]
    return rows(project, timezone.now() - timedelta(days=days)).count()


@transaction.atomic
def purge_observations(project: Project, before: datetime) -> int:
    """Empty old observations that are fully formed. The rows stay, since evidence refers to them."""
    old = _purgeable(project, before)
    ids = list(old.filter(pk__in=old[:BATCH_SIZE].lock(skip_locked=True)).values_list("pk", flat=True))
    Candidate.objects.filter(observation__in=ids).delete()
    return Observation.objects.filter(pk__in=ids).update(content=[], metadata={}, purged_at=timezone.now())


def delete_finished_jobs(project: Project, before: datetime) -> int:
    """A failed job stays until somebody retries it or deletes its observation."""
    old = _finished_jobs(project, before)
    return Job.objects.filter(pk__in=old.values("pk")[:BATCH_SIZE]).delete()[0]


def _purgeable(project: Project, before: datetime) -> ObservationQuerySet:
    unfinished = project.jobs.exclude(state=JobState.DONE)
    return Observation.objects.without(unfinished).filter(
        project=project, received_at__lt=before, purged_at=None, status=ObservationStatus.DONE
    )


def _finished_jobs(project: Project, before: datetime) -> QuerySet[Job]:
    return project.jobs.filter(state=JobState.DONE, finished_at__lt=before)
