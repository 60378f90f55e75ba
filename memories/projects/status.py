"""A project's unfinished work, and what holds it up."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Min
from django.db.models.functions import Coalesce
from django.utils import timezone

from memories.models import ObservationStatus, Project, QueueName, Review
from memories.projects.metrics import late_after

MAX_CAUSES = 5


@dataclass(frozen=True)
class Holdup:
    """The jobs that wait for another try, for one cause. `since` is when the first of them started."""

    cause: str
    jobs: int
    since: datetime


@dataclass(frozen=True)
class Backlog:
    pending_jobs: int
    failed_jobs: int
    open_reviews: int
    retrying_jobs: int
    # The commonest causes first.
    holdups: list[Holdup]
    # The age of the oldest live write that is still pending. Imports wait by design, and are left out.
    oldest_unformed_seconds: float | None

    @property
    def is_late(self) -> bool:
        return (self.oldest_unformed_seconds or 0) > late_after().total_seconds()


def backlog_of(project: Project) -> Backlog:
    began = Coalesce("started_at", "created_at")
    causes = project.jobs.retrying().values_list("error").annotate(count=Count("pk"), since=Min(began))
    holdups = [Holdup(*row) for row in causes.order_by("-count", "error")]
    # Through the jobs, which are indexed by state, as observations are not.
    forming = project.jobs.pending().exclude(queue=QueueName.BULK).filter(observation__status=ObservationStatus.PENDING)
    oldest = forming.aggregate(received_at=Min("observation__received_at"))["received_at"]
    return Backlog(
        pending_jobs=project.jobs.pending().count(),
        failed_jobs=project.jobs.failed().count(),
        open_reviews=Review.objects.in_project(project).open().count(),
        retrying_jobs=sum(holdup.jobs for holdup in holdups),
        holdups=holdups[:MAX_CAUSES],
        oldest_unformed_seconds=oldest and round((timezone.now() - oldest).total_seconds(), 3),
    )
