"""An overview as the dashboard shows it: each figure with its chart, its definition and its sample."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import accumulate

from django.utils.translation import gettext as _

from memories.vocabulary import Status
from memoryhub.console.charts import Chart, bar_chart, line_chart
from memoryhub.console.numbers import count, milliseconds, percent, score
from memoryhub.console.overview import Overview, first_try, success
from memoryhub.console.words import word
from retrieval.figures import Ratio

# From the name of a list and its filters to its address.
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
        details=[
            Detail(word(status), count(counts.total()), rows("memories", period="", status=status), status)
            for status, counts in made.items()
        ],
    )


def _write_success(overview: Overview, rows: Rows) -> Panel:
    writes, waits = overview.writes, overview.waits
    steps = overview.write_steps
    return Panel(
        name="write-success",
        title=_("Write success"),
        value=_share(success(writes)),
        sample=_("%(part)s of %(whole)s finished observations") % _sample(success(writes)),
        link=rows("observations", status="finished"),
        chart=line_chart(overview.starts, {"main": [success(step).value for step in steps]}, percent, top=1),
        definition=_("Observations that were fully formed, of those that finished. Pending ones are not counted."),
        details=[
            Detail(_("On the first try"), percent(first_try(writes).value)),
            Detail(_("Failed"), count(writes.failed), rows("observations", status="failed")),
            Detail(
                _("Backlog of jobs"), count(overview.backlog.pending_jobs), rows("jobs", period="", state="pending")
            ),
            Detail(_("Recallable in, p50 / p95"), _waits(waits.median, waits.p95)),
        ],
    )


def _relevance(overview: Overview, rows: Rows) -> Panel:
    total, steps = overview.recalls.total, overview.recalls.series
    series = {"main": [s.relevance.value for s in steps], "second": [s.judged_relevance.value for s in steps]}
    return Panel(
        name="relevance",
        title=_("Recall relevance"),
        value=None if total.relevance.value is None else score(total.relevance.value),
        sample=_("mean score of %(whole)s returned") % _sample(total.relevance),
        link=rows("recalls", show="returned"),
        chart=line_chart(overview.starts, series, score, top=1),
        definition=_("The mean score of what was returned is our own estimate. What callers judged is kept apart."),
        details=[
            Detail(_("Mean score"), score(total.relevance.value), series="main"),
            Detail(_("Judged relevant"), percent(total.judged_relevance.value), series="second"),
            Detail(_("Memories judged"), count(total.judged_relevance.whole), rows("recalls", show="judged")),
            Detail(_("Recalls"), count(total.recalls), rows("recalls", show="live")),
        ],
    )


def _utilization(overview: Overview, rows: Rows) -> Panel:
    total, steps = overview.recalls.total, overview.recalls.series
    series = {"main": [s.utilization.value for s in steps], "second": [s.coverage.value for s in steps]}
    return Panel(
        name="utilization",
        title=_("Utilization"),
        value=_share(total.utilization),
        sample=_("%(part)s of %(whole)s delivered memories") % _sample(total.utilization),
        link=rows("recalls", show="reported"),
        chart=line_chart(overview.starts, series, percent, top=1),
        definition=_("Memories that were used, of those delivered in recalls that got feedback on use."),
        details=[
            Detail(_("Used"), percent(total.utilization.value), series="main"),
            Detail(_("Feedback coverage"), percent(total.coverage.value), series="second"),
            Detail(_("Recalls with feedback"), count(total.coverage.part), rows("recalls", show="reported")),
            Detail(_("Recalls with results"), count(total.coverage.whole), rows("recalls", show="returned")),
        ],
    )


def _latency(overview: Overview, rows: Rows) -> Panel:
    total, steps = overview.recalls.total, overview.recalls.series
    series = {"main": [s.latency_p50_ms for s in steps], "second": [s.latency_p95_ms for s in steps]}
    return Panel(
        name="latency",
        title=_("Recall latency"),
        value=None if total.latency_p50_ms is None else milliseconds(total.latency_p50_ms),
        sample=_("median of %(whole)s") % _sample(total.empty),
        link=rows("recalls", show="live"),
        chart=line_chart(overview.starts, series, milliseconds),
        definition=_("Time spent in the recall itself, without the network."),
        details=[
            Detail("p50", milliseconds(total.latency_p50_ms), series="main"),
            Detail("p95", milliseconds(total.latency_p95_ms), series="second"),
        ],
    )


def _empty(overview: Overview, rows: Rows) -> Panel:
    total, steps = overview.recalls.total, overview.recalls.series
    return Panel(
        name="empty",
        title=_("Empty recalls"),
        value=_share(total.empty),
        sample=_("%(part)s of %(whole)s") % _sample(total.empty),
        link=rows("recalls", show="empty"),
        chart=line_chart(overview.starts, {"main": [s.empty.value for s in steps]}, percent, top=1),
        definition=_("Recalls that found nothing relevant enough to return."),
        details=[Detail(_("Degraded recalls"), count(total.degraded.part), rows("recalls", show="degraded"))],
    )


def _cache(overview: Overview, rows: Rows) -> Panel:
    total, steps = overview.recalls.total, overview.recalls.series
    return Panel(
        name="cache",
        title=_("Cache hits"),
        value=_share(total.cache_hits),
        sample=_("%(part)s of %(whole)s") % _sample(total.cache_hits),
        link=rows("recalls", show="live"),
        chart=line_chart(overview.starts, {"main": [s.cache_hits.value for s in steps]}, percent, top=1),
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
        chart=bar_chart(overview.starts, {"main": [max(s.tokens_saved or 0, 0) for s in steps]}, count),
        definition=_("Against sending the whole history each time. Negative while histories are short."),
        details=[Detail(_("Share of the history"), percent(total.tokens_saved_share.value))],
    )


def _share(ratio: Ratio) -> str | None:
    return None if ratio.value is None else percent(ratio.value)


def _sample(ratio: Ratio) -> dict[str, str]:
    return {"part": count(ratio.part), "whole": count(ratio.whole)}


def _waits(*waits: timedelta | None) -> str:
    known = [milliseconds(wait / timedelta(milliseconds=1)) for wait in waits if wait is not None]
    return " / ".join(known) or milliseconds(None)
