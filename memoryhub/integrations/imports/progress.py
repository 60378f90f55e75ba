"""How far uploads have come: an import is done once its file is read and its observations are formed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, QuerySet

from memories.jobs.names import JobName
from memories.models import Job, JobState, ObservationStatus, Project
from memoryhub.integrations.imports.entries import Format
from memoryhub.integrations.models import Import, ImportStatus


@dataclass(frozen=True)
class Progress:
    run: Import
    # Its observations that are not formed.
    pending: int
    failed: int
    # A MemoryHub export comes with its memories, which cannot be recalled until they are indexed.
    is_indexing: bool

    @property
    def formed(self) -> int:
        return self.run.stored - self.pending - self.failed

    @property
    def status(self) -> ImportStatus:
        if self.run.status != ImportStatus.DONE:
            return self.run.status
        if self.pending or self.is_indexing:
            return ImportStatus.FORMING
        if self.failed:
            return ImportStatus.PARTLY_FAILED if self.formed else ImportStatus.FAILED
        return ImportStatus.DONE

    @property
    def is_under_way(self) -> bool:
        return not self.run.finished_at or bool(self.pending) or self.is_indexing


def unfinished_jobs(project: Project, runs: Sequence[Import]) -> QuerySet[Job]:
    """The jobs that have still to form these imports' observations."""
    return _unfinished(project).filter(observation__imported__run__in=runs)


def progress_of(project: Project, runs: Sequence[Import]) -> list[Progress]:
    """Counted from the unfinished jobs, so that an import which has been formed costs nothing."""
    rows = unfinished_jobs(project, runs).values_list("observation__imported__run", "observation__status")
    counts = Counter({(run, status): n for run, status, n in rows.annotate(Count("observation", distinct=True))})
    indexing = set(_unfinished(project).filter(name=JobName.INDEX).values_list("subject", flat=True))
    return [
        Progress(
            run,
            pending=counts[run.pk, ObservationStatus.PENDING],
            failed=counts[run.pk, ObservationStatus.FAILED],
            is_indexing=run.format == Format.MEMORYHUB and not run.dry_run and run.subject_id in indexing,
        )
        for run in runs
    ]


def _unfinished(project: Project) -> QuerySet[Job]:
    return project.jobs.filter(state__in=[JobState.WAITING, JobState.RUNNING, JobState.FAILED])
