"""Running sums of recalls, kept at the step of each chart, so that a figure never reads the log."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any

from django.db.models import Q

from memories.models import Project
from retrieval.models import RecallTally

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
    """The counters of `RecallTally`."""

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


def step_start(moment: datetime, step: timedelta) -> datetime:
    return datetime.fromtimestamp(moment.timestamp() // step.total_seconds() * step.total_seconds(), UTC)


def adding(expressions: Mapping[str, str]) -> str:
    """SQL that adds each expression to its counter in every window. It takes the parameters of `place`.

    Every writer takes the rows in the same order, so two cannot deadlock.
    """
    steps = ", ".join(str(window.step_seconds) for window in Window)
    sums = ", ".join(f"{counter} = tally.{counter} + excluded.{counter}" for counter in expressions)
    return f"""
        INSERT INTO retrieval_recalltally AS tally (project_id, step_seconds, start, band, {", ".join(expressions)})
        SELECT %(project)s, step, date_bin(step * interval '1 second', %(at)s, timestamptz 'epoch'), %(band)s,
            {", ".join(expressions.values())}
        FROM unnest(ARRAY[{steps}]) AS step
        ON CONFLICT (project_id, step_seconds, start, band) DO UPDATE SET {sums}
    """


def place(project_id: int, at: datetime, latency_ms: float) -> dict[str, Any]:
    return {"project": project_id, "at": at, "band": math.ceil(math.log(max(latency_ms, 1), BAND_RATIO))}


def prune_tallies(project: Project, now: datetime) -> int:
    """Delete the steps that have left their window. Returns how many rows went."""
    past = Q()
    for window in Window:
        past |= Q(step_seconds=window.step_seconds, start__lt=window.starts(now)[0])
    return RecallTally.objects.filter(past, project=project).delete()[0]
