"""A project's metrics, gathered for the dashboard and for Prometheus."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from redis import RedisError

from lifecycle.models import Erasure
from memories.jobs.workers.presence import live_queues
from memories.models import Project, QueueName
from memories.projects.metrics import Waits, Writes, decisions_since, growth_by_step, waits_since, writes_by_step
from memories.projects.status import Backlog, backlog_of
from memories.vocabulary import Decision, Status
from retrieval.usage.metrics import Ratio, RecallMetrics, recall_metrics
from retrieval.usage.rollups import Window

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
    recalls: RecallMetrics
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
        recalls=recall_metrics(project, window, now),
        decisions=decisions_since(project, starts[0]),
        growth=growth_by_step(project, starts[0], window.step, now),
    )


def success(writes: Writes) -> Ratio:
    return Ratio(writes.done, writes.counted)


def first_try(writes: Writes) -> Ratio:
    return Ratio(writes.first_try, writes.counted)


def unserved_queues() -> list[QueueName]:
    """The queues with no live worker. While Redis is down, that is all of them."""
    try:
        live = live_queues()
    except RedisError:
        live = set()
    return [queue for queue in QueueName if queue not in live]
