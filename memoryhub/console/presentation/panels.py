"""The dashboard's panels: each metric with its chart, its definition and its sample size."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import accumulate
from typing import Any

from django.utils.translation import gettext as _

from memories.projects.metrics import late_after
from memories.vocabulary import Status
from memoryhub.console.presentation.charts import Chart, bar_chart, line_chart
from memoryhub.console.presentation.numbers import count, milliseconds, percent, score, seconds
from memoryhub.console.presentation.overview import Overview, first_try, success
from memoryhub.console.words import word
from retrieval.usage.metrics import Metrics, Ratio

# Builds the URL of a list page from its name and filters.
Rows = Callable[..., str]


@dataclass(frozen=True)
class Detail:
    label: str
    value: str
    link: str = ""
    series: str = ""


@dataclass(frozen=True)
class Panel:
    name: str
    title: str
    # None where there is no data.
    value: str | None
    sample: str
    link: str
    chart: Chart
    definition: str
    # How to get data, where there is none.
    advice: str
    details: list[Detail] = field(default_factory=list)


def headlines(overview: Overview, rows: Rows) -> list[Panel]:
    return [_write_success(overview, rows), _relevance(overview, rows), _utilization(overview, rows)]


def recall_panels(overview: Overview, rows: Rows) -> list[Panel]:
    return [_latency(overview, rows), _empty(overview, rows), _cache(overview, rows), _tokens(overview, rows)]


def growth_panel(overview: Overview, rows: Rows) -> Panel:
    made = {status: overview.growth[status] for status in reversed(Status)}
    held = {status.value: list(accumulate(made[status][start] for start in overview.starts)) for status in made}
    return Panel(
        name="growth",
        title=_("Growth by status"),
        value=count(sum(counts.total() for counts in made.values())),
        sample=_("memories held"),
        link=rows("memories", period=""),
        chart=bar_chart(overview.starts, held, count),
        definition=_("Memories made up to each time, by the status that they have now."),
        advice="",
        details=[
            Detail(word(status), count(counts.total()), rows("memories", period="", status=status), status)
            for status, counts in made.items()
        ],
    )


def _write_success(overview: Overview, rows: Rows) -> Panel:
    writes, waits = overview.writes, overview.waits
    steps, oldest = overview.write_steps, overview.backlog.oldest_unformed_seconds
    return Panel(
        name="write-success",
        title=_("Write success"),
        value=_share(success(writes)),
        sample=_("%(part)s of %(whole)s observations") % _sample(success(writes)),
        link=rows("observations", status="counted"),
        chart=line_chart(overview.starts, {"main": [success(step).value for step in steps]}, percent, top=1),
        definition=_("Observations formed in time, of those finished or late. A live write is late after %(time)s.")
        % {"time": seconds(late_after().total_seconds())},
        advice=_("Send an observation to POST /api/v1/observations, or import a file."),
        details=[
            Detail(_("On the first try"), percent(first_try(writes).value)),
            Detail(_("Late"), count(writes.late), rows("observations", status="late")),
            Detail(_("Failed"), count(writes.failed), rows("observations", status="failed")),
            Detail(
                _("Backlog of jobs"), count(overview.backlog.pending_jobs), rows("jobs", period="", state="pending")
            ),
            Detail(_("Oldest unformed write"), _("none") if oldest is None else seconds(oldest)),
            Detail(_("Recallable in, p50 / p95"), _waits(waits.median, waits.p95)),
        ],
    )


def _relevance(overview: Overview, rows: Rows) -> Panel:
    total = overview.recalls.total
    series = _series(overview, main=lambda step: step.relevance.value, second=lambda step: step.judged_relevance.value)
    return Panel(
        name="relevance",
        title=_("Recall relevance"),
        value=None if total.relevance.value is None else score(total.relevance.value),
        sample=_("mean score of %(whole)s returned") % _sample(total.relevance),
        link=rows("recalls", show="returned"),
        chart=line_chart(overview.starts, series, score, top=1),
        definition=_("The mean score of what was returned is our own estimate. What callers judged is kept apart."),
        advice=_(
            "It needs a recall that finds something. Send “relevant” as feedback, or give thumbs in the recall log."
        ),
        details=[
            Detail(_("Mean score"), score(total.relevance.value), series="main"),
            Detail(_("Judged relevant"), percent(total.judged_relevance.value), series="second"),
            Detail(_("Memories judged"), count(total.judged_relevance.whole), rows("recalls", show="judged")),
            Detail(_("Recalls"), count(total.recalls), rows("recalls", show="live")),
        ],
    )


def _utilization(overview: Overview, rows: Rows) -> Panel:
    total = overview.recalls.total
    series = _series(overview, main=lambda step: step.utilization.value, second=lambda step: step.coverage.value)
    return Panel(
        name="utilization",
        title=_("Utilization"),
        value=_share(total.utilization),
        sample=_("%(part)s of %(whole)s delivered memories") % _sample(total.utilization),
        link=rows("recalls", show="reported"),
        chart=line_chart(overview.starts, series, percent, top=1),
        definition=_("Memories that were used, of those delivered in recalls that got feedback on use."),
        advice=_("After a recall, send “used” or your model's “answer” to POST /api/v1/recalls/{id}/feedback."),
        details=[
            Detail(_("Used"), percent(total.utilization.value), series="main"),
            Detail(_("Feedback coverage"), percent(total.coverage.value), series="second"),
            Detail(_("Recalls with feedback"), count(total.coverage.part), rows("recalls", show="reported")),
            Detail(_("Recalls with results"), count(total.coverage.whole), rows("recalls", show="returned")),
        ],
    )


def _latency(overview: Overview, rows: Rows) -> Panel:
    total = overview.recalls.total
    series = _series(overview, main=lambda step: step.latency_p50_ms, second=lambda step: step.latency_p95_ms)
    return Panel(
        name="latency",
        title=_("Recall latency"),
        value=None if total.latency_p50_ms is None else milliseconds(total.latency_p50_ms),
        sample=_("median of %(whole)s") % _sample(total.empty),
        link=rows("recalls", show="live"),
        chart=line_chart(overview.starts, series, milliseconds),
        definition=_("Time spent in the recall itself, without the network."),
        advice=_needs_recalls(),
        details=[
            Detail("p50", milliseconds(total.latency_p50_ms), series="main"),
            Detail("p95", milliseconds(total.latency_p95_ms), series="second"),
        ],
    )


def _empty(overview: Overview, rows: Rows) -> Panel:
    degraded = count(overview.recalls.total.degraded.part)
    return _rate_panel(
        overview,
        lambda metrics: metrics.empty,
        name="empty",
        title=_("Empty recalls"),
        link=rows("recalls", show="empty"),
        definition=_("Recalls that found nothing relevant enough to return."),
        details=[Detail(_("Degraded recalls"), degraded, rows("recalls", show="degraded"))],
    )


def _cache(overview: Overview, rows: Rows) -> Panel:
    return _rate_panel(
        overview,
        lambda metrics: metrics.cache_hits,
        name="cache",
        title=_("Cache hits"),
        link=rows("recalls", show="live"),
        definition=_("Look-ups of revisions and query vectors that a cache answered."),
    )


def _tokens(overview: Overview, rows: Rows) -> Panel:
    total, steps = overview.recalls.total, overview.recalls.series
    return Panel(
        name="tokens",
        title=_("Tokens saved"),
        value=None if total.tokens_saved is None else count(total.tokens_saved),
        sample=_("of %(whole)s") % _sample(total.tokens_saved_share),
        link=rows("recalls", show="live"),
        chart=bar_chart(overview.starts, {"main": [step.tokens_saved or 0 for step in steps]}, count),
        definition=_("Against sending the whole history each time. None while histories are shorter than a block."),
        advice=_needs_recalls(),
        details=[Detail(_("Share of the history"), percent(total.tokens_saved_share.value))],
    )


def _rate_panel(overview: Overview, ratio_of: Callable[[Metrics], Ratio], **described: Any) -> Panel:
    """A panel whose value, sample size and chart all come from one ratio of the recall metrics."""
    total, series = ratio_of(overview.recalls.total), _series(overview, main=lambda step: ratio_of(step).value)
    return Panel(
        value=_share(total),
        sample=_("%(part)s of %(whole)s") % _sample(total),
        chart=line_chart(overview.starts, series, percent, top=1),
        advice=_needs_recalls(),
        **described,
    )


def _needs_recalls() -> str:
    return _("Call POST /api/v1/context or /recall from your application. The playground does not count.")


def _series(overview: Overview, **lines: Callable[[Metrics], float | None]) -> dict[str, list[float | None]]:
    """Each chart line's value at each step of the window."""
    return {name: list(map(value_at, overview.recalls.series)) for name, value_at in lines.items()}


def _share(ratio: Ratio) -> str | None:
    return None if ratio.value is None else percent(ratio.value)


def _sample(ratio: Ratio) -> dict[str, str]:
    return {"part": count(ratio.part), "whole": count(ratio.whole)}


def _waits(*waits: timedelta | None) -> str:
    known = [milliseconds(wait / timedelta(milliseconds=1)) for wait in waits if wait is not None]
    return " / ".join(known) or milliseconds(None)
