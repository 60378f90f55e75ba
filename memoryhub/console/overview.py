"""Every figure of a project, gathered once for the dashboard and for Prometheus."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from redis import RedisError

from lifecycle.models import Erasure
from memories.figures import Waits, Writes, decisions_since, growth_by_step, waits_since, writes_by_step
from memories.jobs.presence import live_lanes
from memories.models import Lane, Project
from memories.status import Backlog, backlog_of
from memories.vocabulary import Decision, Status
from retrieval.figures import Ratio, RecallFigures, recall_figures
from retrieval.tallies import Window

DEFAULT_WINDOW = Window.DAY


@dataclass(frozen=True)
class Overview:
    window: Window
    starts: list[datetime]
    backlog: Backlog
    erasures_due: int
    erasures_overdue: int
    write_steps: list[Writes]
    waits: Waits
    recalls: RecallFigures
    decisions: dict[Decision, int]
    growth: dict[Status, Counter[datetime]]

    @property
    def writes(self) -> Writes:
        return sum(self.write_steps, Writes())


def overview_of(project: Project, window: Window) -> Overview:
    now = timezone.now()
    starts = window.starts(now)
    writes = writes_by_step(project, starts[0], window.step)
    unfinished = Erasure.objects.in_project(project).unfinished()
    return Overview(
        window=window,
        starts=starts,
        backlog=backlog_of(project),
        erasures_due=unfinished.count(),
        erasures_overdue=unfinished.filter(due_at__lt=now).count(),
        write_steps=[writes.get(start, Writes()) for start in starts],
        waits=waits_since(project, starts[0]),
        recalls=recall_figures(project, window, now),
        decisions=decisions_since(project, starts[0]),
        growth=growth_by_step(project, starts[0], window.step, now),
    )


def success(writes: Writes) -> Ratio:
    return Ratio(writes.done, writes.finished)


def first_try(writes: Writes) -> Ratio:
    return Ratio(writes.first_try, writes.finished)


def unserved_lanes() -> list[Lane]:
    """With Redis down no worker is woken, so none counts as live."""
    try:
        live = live_lanes()
    except RedisError:
        live = set()
    return [lane for lane in Lane if lane not in live]
