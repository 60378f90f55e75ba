"""The dashboard's recall metrics. They come from the rollups, so their cost does not grow with the log."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from memories.models import Project
from retrieval.models import RecallRollup
from retrieval.usage.roll_up import roll_up
from retrieval.usage.rollups import COUNTERS, Sums, Window


@dataclass(frozen=True, slots=True)
class Ratio:
    """A share or a mean, with `whole` as its sample size."""

    part: float
    whole: int

    @property
    def value(self) -> float | None:
        return self.part / self.whole if self.whole else None


@dataclass(frozen=True, slots=True)
class Metrics:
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
    # Against sending the subjects' whole history each time. Zero while histories are shorter than a block.
    tokens_saved: int | None
    tokens_saved_share: Ratio


@dataclass(frozen=True, slots=True)
class RecallMetrics:
    total: Metrics
    # One for each step of the window, oldest first.
    series: list[Metrics]


def recall_metrics(project: Project, window: Window, now: datetime | None = None) -> RecallMetrics:
    roll_up(project.pk)
    starts = window.starts(now or timezone.now())
    rows = RecallRollup.objects.filter(
        project=project, step_seconds=window.step_seconds, start__range=(starts[0], starts[-1])
    )
    steps: dict[datetime, list[Sequence[float]]] = {start: [] for start in starts}
    bands = defaultdict(list)
    for start, band, *counters in rows.order_by("band").values_list("start", "band", *COUNTERS):
        steps[start].append(counters)
        bands[band].append(counters)
    whole = [_column_sums(band) for band in bands.values()]
    return RecallMetrics(_metrics(starts[0], whole), [_metrics(start, step) for start, step in steps.items()])


def _column_sums(rows: Sequence[Sequence[float]]) -> list[float]:
    return [sum(column) for column in zip(*rows, strict=True)]


def _metrics(start: datetime, bands: Sequence[Sequence[float]]) -> Metrics:
    """Compute the metrics from the counters of each latency band, fastest first."""
    sums = Sums(*_column_sums(bands))  # type: ignore[arg-type]
    saved = max(sums.history_tokens - sums.tokens_sent, 0)
    return Metrics(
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
