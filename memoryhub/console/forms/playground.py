"""A trial recall: the form that asks for it, and its trace laid out for reading."""

from collections import Counter
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from memories.errors import Invalid
from memories.inputs import MAX_QUERY_LENGTH, MAX_RESULTS, parse
from memories.models import Family, Project, Subject
from memories.vocabulary import Kind
from memoryhub.api.routes.context import MAX_CONTEXT_TOKENS
from memoryhub.console.forms.actions import IdentifierField, StatementField, subject_meant
from memoryhub.console.forms.filters import MAX_SEARCH_LENGTH, labelled_choices, with_words
from memoryhub.console.presentation.charts import Box, strip
from retrieval.context.build import DEFAULT_MAX_TOKENS
from retrieval.replay import Call
from retrieval.trace import Scoring, Stage, Trace
from retrieval.types import Effort, Recall, Recalled, RecallRequest, Route, RouteOptions

# The stylesheet's colours for series. Weaker signals share a grey.
COLOURS = 8
_DATE = forms.TextInput({"placeholder": "YYYY-MM-DD"})
ROUTES = {
    Route.CONTEXT: "POST /context",
    Route.RECALL: "POST /recall",
    Route.PROXY: _("The chat proxy"),
    Route.MEM0: _("mem0's search"),
}


class JsonOption(forms.JSONField):
    def prepare_value(self, value: object) -> str:
        """Show a missing value as empty, not as "null"."""
        return str(super().prepare_value(value)) if value else ""


class PlaygroundForm(forms.Form):
    subject = IdentifierField(label=_("Subject"))
    query = StatementField(rows=1, label=_("Query"), max_length=MAX_QUERY_LENGTH)
    why_not = forms.CharField(
        label=_("Why not this memory?"),
        required=False,
        max_length=MAX_SEARCH_LENGTH,
        widget=forms.TextInput({"autocomplete": "off", "placeholder": _("Its id, or some of its words")}),
    )
    replay_of = forms.UUIDField(required=False, widget=forms.HiddenInput)
    route = forms.ChoiceField(
        label=_("Route"), required=False, choices=[(route, ROUTES[route]) for route in (Route.CONTEXT, Route.RECALL)]
    )
    effort = forms.ChoiceField(label=_("Effort"), choices=labelled_choices(Effort), required=False)
    limit = forms.IntegerField(label=_("Limit"), required=False, min_value=1, max_value=MAX_RESULTS)
    max_tokens = forms.IntegerField(
        label=_("Token budget"),
        required=False,
        min_value=1,
        max_value=MAX_CONTEXT_TOKENS,
        widget=forms.NumberInput({"placeholder": DEFAULT_MAX_TOKENS}),
    )
    profile_facts = forms.IntegerField(
        label=_("Latest facts to add"), required=False, min_value=0, max_value=MAX_RESULTS
    )
    session = IdentifierField(label=_("Session"), required=False)
    now = forms.CharField(label=_("Now"), required=False, help_text=_("Stands in for the clock."), widget=_DATE)
    as_of = forms.CharField(label=_("As of"), required=False, help_text=_("Only what was true then."), widget=_DATE)
    scope = JsonOption(
        label=_("Scope"), required=False, widget=forms.TextInput({"placeholder": '{"repository": "shop"}'})
    )
    types = JsonOption(label=_("Types"), required=False, widget=forms.TextInput({"placeholder": '["rule"]'}))
    metadata = JsonOption(
        label=_("Metadata"), required=False, widget=forms.TextInput({"placeholder": '{"priority": {"gte": 3}}'})
    )
    observed_after = forms.CharField(label=_("Observed from"), required=False, widget=_DATE)
    observed_before = forms.CharField(label=_("Observed before"), required=False, widget=_DATE)
    also = JsonOption(label=_("Further subjects"), required=False, widget=forms.TextInput({"placeholder": '["team"]'}))
    exclude = JsonOption(
        label=_("Memories to leave out"), required=False, widget=forms.TextInput({"placeholder": '["id"]'})
    )
    kinds = forms.MultipleChoiceField(
        label=_("Kinds"), required=False, choices=labelled_choices(Kind), widget=forms.CheckboxSelectMultiple
    )
    include_archived = forms.BooleanField(label=_("Include archived"), required=False)

    @property
    def options(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name not in ("subject", "query", "why_not")]

    @property
    def has_options(self) -> bool:
        usual: tuple[object, ...] = (None, "", [], False, Effort.FAST, Route.CONTEXT)
        return any(field.errors or field.value() not in usual for field in self.options)

    def call(self, project: Project) -> Call:
        given = {name: value for name, value in self.cleaned_data.items() if value and name != "replay_of"}
        route = Route(given.pop("route", Route.CONTEXT))
        block = (given.pop("max_tokens", DEFAULT_MAX_TOKENS), given.pop("profile_facts", 0))
        given["subject"] = subject_meant(project, given["subject"])
        if also := given.pop("also", None):
            given["subject"] = [given["subject"], *(also if isinstance(also, list) else [also])]
        wanted = given.pop("why_not", None)
        request = parse(RecallRequest, given)
        if not Subject.objects.in_project(project).filter(name__in=request.subjects).exists():
            raise Invalid("subject", str(_("No subject has this identifier. It must match exactly.")))
        if wanted:
            request = request.model_copy(update={"why_not": _find(project, request, wanted)})
        return Call(request, RouteOptions(route, *block) if route.builds_block else RouteOptions(route))


def form_values(call: Call) -> dict[str, Any]:
    """The fields that differ from an empty form's. Those of two calls are equal if the form cannot tell them apart."""
    (first, *others), options = call.request.subjects, call.options
    values = call.request.model_dump(mode="json", exclude_defaults=True, exclude={"explain", "why_not"}) | {
        "subject": first,
        "also": others,
        "query": "\n".join(call.request.query.strip().splitlines()),
        "kinds": sorted(set(call.request.kinds or ())),
        "route": None if options.route.builds_block else Route.RECALL.value,
        "max_tokens": None if options.max_tokens == DEFAULT_MAX_TOKENS else options.max_tokens,
        "profile_facts": options.profile_facts,
    }
    return {name: value for name, value in values.items() if value}


def _find(project: Project, request: RecallRequest, wanted: str) -> UUID:
    """Find a memory by id, or else by its words, preferring facts and then the latest."""
    families: QuerySet[Family] = Family.objects.in_project(project)
    try:
        matching = families.filter(pk=UUID(wanted))
    except ValueError:
        matching = with_words(families.filter(subject__name__in=request.subjects), "current_revision__text", wanted)
    found = matching.filter(kind=Kind.SEMANTIC).order_by("created_at").last() or matching.order_by("created_at").last()
    if found is None:
        raise Invalid("why_not", str(_("No memory of this subject has that id or those words.")))
    return found.pk


@dataclass(frozen=True)
class Share:
    signal: str
    value: float
    series: str


@dataclass(frozen=True)
class Breakdown:
    score: float
    shares: list[Share]
    # As long as the score, and divided as the signals that raised it.
    boxes: list[Box]


@dataclass(frozen=True)
class StageRow:
    stage: Stage
    milliseconds: float | None
    remaining: int | None
    boxes: list[Box]


@dataclass(frozen=True)
class Explanation:
    # A safety or pinned fact that was delivered whatever the query has no breakdown.
    results: list[tuple[Recalled, Breakdown | None]]
    why_not: Breakdown | None
    stages: list[StageRow]
    milliseconds: float


def explanation_of(recall: Recall) -> Explanation:
    trace = recall.trace
    weight: Counter[str] = Counter()
    for scoring in trace.scores:
        weight.update(scoring.shares)
    colours = {signal: str(rank + 1) for rank, (signal, _total) in enumerate(weight.most_common(COLOURS))}
    breakdowns = {scoring.id: _breakdown(scoring, colours) for scoring in trace.scores}
    best_first = sorted(recall.memories, key=lambda memory: -memory.score)
    missed = trace.why_not and trace.why_not.scoring
    return Explanation(
        results=[(memory, breakdowns.get(memory.id)) for memory in best_first],
        why_not=_breakdown(missed, colours) if missed else None,
        stages=_stages(trace),
        milliseconds=sum(trace.milliseconds.values()),
    )


def _breakdown(scoring: Scoring, colours: dict[str, str]) -> Breakdown:
    largest_first = sorted(scoring.shares.items(), key=lambda share: -share[1])
    shares = [Share(signal, value, colours.get(signal, "0")) for signal, value in largest_first if round(value, 2)]
    raised: dict[str, float] = {}
    for share in shares:
        raised[share.series] = raised.get(share.series, 0) + max(share.value, 0)
    return Breakdown(
        scoring.score, shares, strip(raised, sum(raised.values()) / scoring.score) if scoring.score else []
    )


def _stages(trace: Trace) -> list[StageRow]:
    slowest = max(trace.milliseconds.values(), default=0)
    return [
        StageRow(
            stage,
            trace.milliseconds.get(stage),
            trace.remaining.get(stage),
            strip({"main": trace.milliseconds.get(stage, 0)}, slowest),
        )
        for stage in Stage
        if stage in trace.milliseconds or stage in trace.remaining
    ]
