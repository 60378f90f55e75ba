"""The dashboard's recall figures. They come from the tallies, so their cost does not grow with the log."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from memories.models import Project
from retrieval.models import RecallTally
from retrieval.tallies import COUNTERS, Sums, Window


@dataclass(frozen=True, slots=True)
class Ratio:
    """A share or a mean, with `whole` as its sample size."""

    part: float
    whole: int

    @property
    def value(self) -> float | None:
        return self.part / self.whole if self.whole else None


@dataclass(frozen=True, slots=True)
class Figures:
    start: datetime
    recalls: int
    # The mean score of the memories that were returned for their relevance.
    relevance: Ratio
    # Memories judged relevant, of those judged.
    judged_relevance: Ratio
    # Memories used, of those delivered by the recalls whose use was reported.
    utilization: Ratio
    # Recalls whose use was reported, of those that delivered something.
    coverage: Ratio
    empty: Ratio
    degraded: Ratio
    cache_hits: Ratio
    latency_p50_ms: float | None
    latency_p95_ms: float | None
    latency_p99_ms: float | None
    # Against sending the subjects' whole history each time. Below zero while histories are shorter than a block.
    tokens_saved: int | None
    tokens_saved_share: Ratio


@dataclass(frozen=True, slots=True)
class RecallFigures:
    total: Figures
    # One for each step of the window, oldest first.
    series: list[Figures]


def recall_figures(project: Project, window: Window, now: datetime | None = None) -> RecallFigures:
    starts = window.starts(now or timezone.now())
    rows = RecallTally.objects.filter(
        project=project, step_seconds=window.step_seconds, start__range=(starts[0], starts[-1])
    )
    steps: dict[datetime, list[Sequence[float]]] = {start: [] for start in starts}
    bands = defaultdict(list)
    for start, band, *counters in rows.order_by("band").values_list("start", "band", *COUNTERS):
        steps[start].append(counters)
        bands[band].append(counters)
    whole = [_added(band) for band in bands.values()]
    return RecallFigures(_figures(starts[0], whole), [_figures(start, step) for start, step in steps.items()])


def _added(rows: Sequence[Sequence[float]]) -> list[float]:
    return [sum(column) for column in zip(*rows, strict=True)]


def _figures(start: datetime, bands: Sequence[Sequence[float]]) -> Figures:
    """From the counters of each latency band, fastest first."""
    sums = Sums(*_added(bands))  # type: ignore[arg-type]
    saved = sums.history_tokens - sums.tokens_sent
    return Figures(
        start=start,
        recalls=sums.recalls,
        relevance=Ratio(sums.score, sums.scored),
        judged_relevance=Ratio(sums.relevant, sums.judged),
        utilization=Ratio(sums.used, sums.reported_memories),
        coverage=Ratio(sums.reported_recalls, sums.recalls - sums.empty),
        empty=Ratio(sums.empty, sums.recalls),
        degraded=Ratio(sums.degraded, sums.recalls),
        cache_hits=Ratio(sums.cache_hits, sums.cache_lookups),
        latency_p50_ms=_percentile(bands, sums.recalls * 0.5),
        latency_p95_ms=_percentile(bands, sums.recalls * 0.95),
        latency_p99_ms=_percentile(bands, sums.recalls * 0.99),
        tokens_saved=saved if sums.recalls else None,
        tokens_saved_share=Ratio(saved, sums.history_tokens),
    )


def _percentile(bands: Sequence[Sequence[float]], rank: float) -> float | None:
    """The mean latency of the band that holds the recall of this rank."""
    recalls, latency = COUNTERS.index("recalls"), COUNTERS.index("latency_ms")
    for band in bands:
        rank -= band[recalls]
        if band[recalls] and rank <= 0:
            return band[latency] / band[recalls]
    return None
