"""The dashboard's metrics for Prometheus. They are read from PostgreSQL, so every process gives the same answer."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from memories.models import Project, QueueName
from memoryhub.console.presentation.overview import (
    DEFAULT_WINDOW,
    Overview,
    first_try,
    overview_of,
    success,
    unserved_queues,
)
from retrieval.usage.rollups import Window


@dataclass(frozen=True)
class Sample:
    name: str
    about: str
    # None where there is no data: the sample is then left out.
    value: float | None
    labels: dict[str, str] = field(default_factory=dict)


class ProjectMetrics(Collector):
    def __init__(self, window: Window) -> None:
        self.window = window

    def collect(self) -> list[GaugeMetricFamily]:
        families: dict[str, GaugeMetricFamily] = {}
        for labels, sample in self._samples():
            name = f"memoryhub_{sample.name}"
            family = families.setdefault(name, GaugeMetricFamily(name, sample.about))
            if sample.value is not None:
                family.add_sample(name, labels | sample.labels, sample.value)
        return list(families.values())

    def _samples(self) -> Iterator[tuple[dict[str, str], Sample]]:
        unserved = unserved_queues()
        for queue in QueueName:
            yield {"lane": queue}, Sample("lane_live", "1 where a worker serves the queue.", queue not in unserved)
        for project in Project.objects.order_by("name"):
            overview = overview_of(project, self.window)
            for sample in _present(overview):
                yield {"project": project.name}, sample
            for sample in (*_writes(overview), *_recalls(overview)):
                yield {"project": project.name, "period": self.window}, sample


@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return JsonResponse({"detail": "Metrics are off: set MEMORYHUB_METRICS_TOKEN"}, status=404)
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"):
        detail = "Send the metrics token as `Authorization: Bearer TOKEN`"
        return JsonResponse({"detail": detail}, status=401, headers={"WWW-Authenticate": "Bearer"})
    if (period := request.GET.get("period", DEFAULT_WINDOW)) not in list(Window):
        return JsonResponse({"detail": f"period: must be one of {', '.join(Window)}"}, status=422)
    registry = CollectorRegistry()
    registry.register(ProjectMetrics(Window(period)))
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


def _present(overview: Overview) -> Iterator[Sample]:
    yield Sample("pending_jobs", "Jobs that are waiting, running or retrying.", overview.backlog.pending_jobs)
    yield Sample("failed_jobs", "Jobs that used up their attempts.", overview.backlog.failed_jobs)
    yield Sample("retrying_jobs", "Jobs held up by an outage or an error.", overview.backlog.retrying_jobs)
    for holdup in overview.backlog.holdups:
        seconds = (timezone.now() - holdup.since).total_seconds()
        yield Sample("holdup_seconds", "Since the first of the jobs held up began.", seconds, {"cause": holdup.cause})
    oldest = overview.backlog.oldest_unformed_seconds or 0
    yield Sample("oldest_unformed_seconds", "The age of the oldest pending live write, or 0.", oldest)
    yield Sample("open_reviews", "Contradictions that wait for a person.", overview.backlog.open_reviews)
    yield Sample("erasures_due", "Erasures that have not finished.", overview.erasures_due)
    yield Sample("erasures_overdue", "Unfinished erasures past their due date.", overview.erasures_overdue)
    for status, made in overview.growth.items():
        yield Sample("memories", "Memories held.", made.total(), {"status": status})


def _writes(overview: Overview) -> Iterator[Sample]:
    writes = overview.writes
    yield Sample("write_success_ratio", "Formed in time, of those finished or late.", success(writes).value)
    yield Sample("write_first_try_ratio", "Formed in time with no retry, of the same.", first_try(writes).value)
    for status in ("done", "late", "failed", "pending"):
        yield Sample("observations", "Observations received.", getattr(writes, status), {"status": status})
    for percentile, wait in {"50": overview.waits.median, "95": overview.waits.p95}.items():
        seconds = None if wait is None else wait.total_seconds()
        yield Sample("recallable_after_seconds", "From receipt until recallable.", seconds, {"percentile": percentile})
    for decision, count in overview.decisions.items():
        yield Sample("decisions", "Candidates decided.", count, {"decision": decision})


def _recalls(overview: Overview) -> Iterator[Sample]:
    total = overview.recalls.total
    yield Sample("recalls", "Recalls by applications.", total.recalls)
    yield Sample("tokens_saved", "Against sending the whole history each time.", total.tokens_saved)
    for name, about, ratio in (
        ("recall_relevance", "The mean score of what was returned.", total.relevance),
        ("judged_relevance", "Memories judged relevant, of those judged.", total.judged_relevance),
        ("utilization", "Memories used, of those delivered in recalls with feedback.", total.utilization),
        ("feedback_coverage", "Recalls with feedback on use, of those with results.", total.coverage),
        ("empty_recall", "Recalls that returned nothing.", total.empty),
        ("degraded_recall", "Recalls that had to skip a stage.", total.degraded),
        ("cache_hit", "Cache hits, of look-ups.", total.cache_hits),
    ):
        yield Sample(f"{name}_ratio", about, ratio.value)
        yield Sample(f"{name}_samples", f"The sample size of memoryhub_{name}_ratio.", ratio.whole)
    for percentile, ms in {"50": total.latency_p50_ms, "95": total.latency_p95_ms, "99": total.latency_p99_ms}.items():
        yield Sample("recall_latency_seconds", "Time in a recall.", ms and ms / 1000, {"percentile": percentile})
