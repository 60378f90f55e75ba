"""What each step of a recall did. `explain` and the console only render this."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from uuid import UUID


class Stage(StrEnum):
    """The steps of a recall, in order. `cache`, `embed` and `rerank` can be skipped, and are then `degraded`."""

    UNDERSTAND = "understand"
    CACHE = "cache"
    EMBED = "embed"
    NARROW = "narrow"
    CANDIDATES = "candidates"
    RANK = "rank"
    RERANK = "rerank"
    DIVERSIFY = "diversify"
    FLOOR = "floor"
    LIMIT = "limit"
    LOAD = "load"
    BLOCK = "block"


@dataclass(frozen=True)
class Reading:
    """How the query was understood."""

    needs_memory: bool = True
    terms: tuple[str, ...] = ()
    speakers: tuple[str, ...] = ()
    intents: tuple[str, ...] = ()
    widened_with: tuple[str, ...] = ()
    window_start: datetime | None = None
    window_end: datetime | None = None


@dataclass(frozen=True)
class Scoring:
    """Why a memory scored as it did. A share is the signal's value times its weight; the shares add up to `total`."""

    id: UUID
    score: float
    total: float
    shares: dict[str, float]


@dataclass(frozen=True)
class Fate:
    """What became of the memory that `why_not` names. `stage` is where it fell out, or None if it was returned."""

    id: UUID
    stage: Stage | None
    reason: str
    scoring: Scoring | None = None


@dataclass
class Trace:
    """Times and cache counts are always kept; `scores` only with `explain`."""

    reading: Reading = field(default_factory=Reading)
    milliseconds: dict[Stage, float] = field(default_factory=dict)
    # How many memories were left after each stage that drops some.
    remaining: dict[Stage, int] = field(default_factory=dict)
    scores: list[Scoring] = field(default_factory=list)
    why_not: Fate | None = None
    cache_lookups: int = 0
    cache_hits: int = 0
    # Always 0, since the cache holds no pointers. The API promised the field.
    pointers_repaired: int = 0
    degraded: list[Stage] = field(default_factory=list)

    @contextmanager
    def timing(self, stage: Stage) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.milliseconds[stage] = round(self.milliseconds.get(stage, 0) + (time.perf_counter() - start) * 1000, 3)

    def degrade(self, stage: Stage) -> None:
        if stage not in self.degraded:
            self.degraded.append(stage)
