"""Running sums of recalls, kept at the step of each chart, so that no metric reads the log."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import Q

from memories.models import Project
from retrieval.models import LoggedRecall, PendingRollup, RecallRollup

# Each latency band is this much wider than the one below, which bounds the error of a percentile.
BAND_RATIO = 1.2


class Window(StrEnum):
    HOUR = "hour"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"

    @property
    def step(self) -> timedelta:
        return _STEPS[self][0]

    @property
    def step_seconds(self) -> int:
        return int(self.step.total_seconds())

    def starts(self, now: datetime) -> list[datetime]:
        """When each step of the window begins; the last is the one under way. Steps are aligned in UTC."""
        step, count = _STEPS[self]
        return [step_start(now, step) - step * back for back in reversed(range(count))]


_STEPS = {
    Window.HOUR: (timedelta(minutes=1), 60),
    Window.DAY: (timedelta(hours=1), 24),
    Window.WEEK: (timedelta(hours=6), 28),
    Window.MONTH: (timedelta(days=1), 30),
}


@dataclass(frozen=True, slots=True)
class Sums:
    """The counters of `RecallRollup`."""

    recalls: int = 0
    empty: int = 0
    degraded: int = 0
    latency_ms: float = 0
    returned: int = 0
    scored: int = 0
    score: float = 0
    cache_hits: int = 0
    cache_lookups: int = 0
    tokens_sent: int = 0
    history_tokens: int = 0
    reported_recalls: int = 0
    reported_memories: int = 0
    used: int = 0
    judged: int = 0
    relevant: int = 0


COUNTERS = tuple(field.name for field in fields(Sums))
_ADD = f"""
    INSERT INTO retrieval_recallrollup AS rollup (project_id, step_seconds, start, band, {", ".join(COUNTERS)})
    VALUES (%s, %s, %s, %s{", %s" * len(COUNTERS)}) ON CONFLICT (project_id, step_seconds, start, band)
    DO UPDATE SET {", ".join(f"{name} = rollup.{name} + excluded.{name}" for name in COUNTERS)}
"""


def step_start(moment: datetime, step: timedelta) -> datetime:
    return datetime.fromtimestamp(moment.timestamp() // step.total_seconds() * step.total_seconds(), UTC)


def pending_rollup(logged: LoggedRecall, pk: UUID, counts: Mapping[str, float]) -> PendingRollup:
    """Counts to be added in the recall's own step and latency band."""
    band = math.ceil(math.log(max(logged.latency_ms, 1), BAND_RATIO))
    owners = {"project_id": logged.project_id, "subject_id": logged.subject_id}
    return PendingRollup(id=pk, at=logged.created_at, band=band, counts=dict(counts), **owners)


def add_to_rollups(project_id: int, batch: Iterable[PendingRollup]) -> None:
    sums: dict[tuple[int, datetime, int], Counter[str]] = defaultdict(Counter)
    for pending in batch:
        for window in Window:
            sums[window.step_seconds, step_start(pending.at, window.step), pending.band].update(pending.counts)
    rows: list[tuple[Any, ...]] = [
        (project_id, *key, *(counts[name] for name in COUNTERS)) for key, counts in sums.items()
    ]
    with connection.cursor() as cursor:
        cursor.executemany(_ADD, rows)


def prune_rollups(project: Project, now: datetime) -> int:
    """Delete the steps that have left their window. Returns how many rows went."""
    past = Q()
    for window in Window:
        past |= Q(step_seconds=window.step_seconds, start__lt=window.starts(now)[0])
    return RecallRollup.objects.filter(past, project=project).delete()[0]
