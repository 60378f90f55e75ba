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
from memories.models import Family, Project
from memories.vocabulary import Kind
from memoryhub.api.context import MAX_CONTEXT_TOKENS
from memoryhub.console.charts import Box, strip
from memoryhub.console.filters import MAX_SEARCH_LENGTH, with_words, worded
from memoryhub.console.forms import IdentifierField, StatementField
from retrieval.context import DEFAULT_MAX_TOKENS
from retrieval.trace import Scoring, Stage, Trace
from retrieval.types import Effort, Recall, Recalled, RecallRequest

# The stylesheet's colours for series. Weaker signals share a grey.
COLOURS = 8
_DATE = forms.TextInput({"placeholder": "YYYY-MM-DD"})


class JsonOption(forms.JSONField):
    def prepare_value(self, value: object) -> str:
        """Left out, it reads as empty and not as "null"."""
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
    effort = forms.ChoiceField(label=_("Effort"), choices=worded(Effort), required=False)
    limit = forms.IntegerField(label=_("Limit"), required=False, min_value=1, max_value=MAX_RESULTS)
    max_tokens = forms.IntegerField(
        label=_("Token budget"),
        required=False,
        min_value=1,
        max_value=MAX_CONTEXT_TOKENS,
        widget=forms.NumberInput({"placeholder": DEFAULT_MAX_TOKENS}),
    )
    session = IdentifierField(label=_("Session"), required=False)
    now = forms.CharField(label=_("Now"), required=False, help_text=_("Stands in for the clock."), widget=_DATE)
    as_of = forms.CharField(label=_("As of"), required=False, help_text=_("Only what was true then."), widget=_DATE)
    scope = JsonOption(
        label=_("Scope"), required=False, widget=forms.TextInput({"placeholder": '{"repository": "shop"}'})
    )
    types = JsonOption(label=_("Types"), required=False, widget=forms.TextInput({"placeholder": '["rule"]'}))
    also = JsonOption(label=_("Further subjects"), required=False, widget=forms.TextInput({"placeholder": '["team"]'}))
    kinds = forms.MultipleChoiceField(
        label=_("Kinds"), required=False, choices=worded(Kind), widget=forms.CheckboxSelectMultiple
    )
    include_archived = forms.BooleanField(label=_("Include archived"), required=False)

    @property
    def options(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in ("subject", "query", "why_not")]

    @property
    def has_options(self) -> bool:
        return any(field.errors or field.data not in (None, "", [], False, Effort.FAST) for field in self.options)

    def recall_request(self, project: Project) -> RecallRequest:
        given = {name: value for name, value in self.cleaned_data.items() if value and name != "max_tokens"}
        if also := given.pop("also", None):
            given["subject"] = [given["subject"], *(also if isinstance(also, list) else [also])]
        wanted = given.pop("why_not", None)
        request = parse(RecallRequest, given | {"explain": True})
        return request.model_copy(update={"why_not": _find(project, request, wanted)}) if wanted else request


def form_values(request: RecallRequest) -> dict[str, Any]:
    first, *others = request.subjects
    return request.model_dump(mode="json", exclude_defaults=True) | {"subject": first, "also": others}


def _find(project: Project, request: RecallRequest, wanted: str) -> UUID:
    """By id, or else by its words: a fact before an episode, then the latest."""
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
