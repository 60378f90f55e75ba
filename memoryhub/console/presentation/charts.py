"""The geometry of charts, in per cent of the plot, so that one drawing fits any width. Templates draw it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby

BAR_SHARE_OF_STEP = 0.7
ROUND_STEPS = (1, 2, 4, 6, 8, 10)

Starts = Sequence[datetime]
Show = Callable[[float | None], str]


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    series: str = ""
    title: str = ""


@dataclass(frozen=True)
class ChartLine:
    """Values in steps that follow one another. A step with no data breaks the line."""

    series: str
    points: list[tuple[float, float]]

    @property
    def path(self) -> str:
        return "M" + " L".join(f"{x},{y}" for x, y in self.points)

    @property
    def area(self) -> str:
        return f"{self.path} V100 H{self.points[0][0]} Z"


@dataclass(frozen=True)
class Chart:
    levels: list[str]
    times: list[str]
    # One for each step, whose title gives its values.
    columns: list[Box]
    lines: list[ChartLine] = field(default_factory=list)
    bars: list[Box] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.lines or self.bars)


def line_chart(starts: Starts, series: Mapping[str, Sequence[float | None]], show: Show, top: float = 0) -> Chart:
    top = top or _round_up(max(value or 0 for values in series.values() for value in values))
    width = 100 / len(starts)
    lines = []
    for name, values in series.items():
        for has_data, run in groupby(enumerate(values), key=lambda step: step[1] is not None):
            if has_data:
                points = [(round((i + 0.5) * width, 2), round(100 - (value or 0) / top * 100, 2)) for i, value in run]
                lines.append(ChartLine(name, points))
    titles = [" / ".join(map(show, step)) for step in zip(*series.values(), strict=True)]
    return Chart(_levels(top, show), _times(starts), _columns(starts, titles), lines=lines)


def bar_chart(starts: Starts, series: Mapping[str, Sequence[int]], show: Show) -> Chart:
    """The series are stacked, the first at the bottom."""
    totals = [sum(step) for step in zip(*series.values(), strict=True)]
    top = _round_up(max(2, *totals))
    width = 100 / len(totals)
    bars = []
    for i in range(len(totals)):
        x, y = (i + (1 - BAR_SHARE_OF_STEP) / 2) * width, 100.0
        for name, values in series.items():
            if height := values[i] / top * 100:
                y -= height
                bars.append(Box(round(x, 2), round(y, 2), round(width * BAR_SHARE_OF_STEP, 2), round(height, 2), name))
    return Chart(_levels(top, show), _times(starts), _columns(starts, list(map(show, totals))), bars=bars)


def strip(parts: Mapping[str, float], whole: float) -> list[Box]:
    """The boxes of one stacked horizontal bar. Parts that are not positive are left out."""
    boxes, x = [], 0.0
    for name, value in parts.items():
        if value > 0:
            boxes.append(Box(round(x, 2), 0, round(value / whole * 100, 2), 100, name))
            x += value / whole * 100
    return boxes


def _round_up(value: float) -> float:
    if value <= 0:
        return 1
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in ROUND_STEPS if step * power >= value)


def _levels(top: float, show: Show) -> list[str]:
    return [show(top), show(top / 2), show(0)]


def _times(starts: Starts) -> list[str]:
    pattern = "%H:%M" if starts[-1] - starts[0] < timedelta(days=1) else "%m-%d"
    return [f"{start:{pattern}}" for start in (starts[0], starts[len(starts) // 2], starts[-1])]


def _columns(starts: Starts, titles: Sequence[str]) -> list[Box]:
    width = 100 / len(titles)
    return [
        Box(round(i * width, 2), 0, round(width, 2), 100, title=f"{start:%Y-%m-%d %H:%M} · {title}")
        for i, (start, title) in enumerate(zip(starts, titles, strict=True))
    ]
