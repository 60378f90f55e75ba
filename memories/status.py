from dataclasses import dataclass

from memories.models import Project, Review


@dataclass(frozen=True)
class Backlog:
    pending_jobs: int
    failed_jobs: int
    open_reviews: int


def backlog_of(project: Project) -> Backlog:
    return Backlog(
        pending_jobs=project.jobs.pending().count(),
        failed_jobs=project.jobs.failed().count(),
        open_reviews=Review.objects.in_project(project).open().count(),
    )
