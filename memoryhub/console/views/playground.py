"""Trying a recall. It is logged, so that it can be judged, but counts as neither traffic nor use."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from memories.models import Family, Subject
from memoryhub.console.access import GET_OR_POST, ConsoleRequest, go_to, needs
from memoryhub.console.forms import refusals_on
from memoryhub.console.playground import PlaygroundForm, explanation_of, form_values
from memoryhub.console.roles import Ability
from memoryhub.console.views.subjects import subject_name_in_query
from retrieval.context import DEFAULT_MAX_TOKENS, build_context
from retrieval.log import replay_request
from retrieval.models import LoggedRecall
from retrieval.types import RecallRequest

SUGGESTED_SUBJECTS = 100


@needs(Ability.VIEW, GET_OR_POST)
def playground(request: ConsoleRequest) -> HttpResponse:
    initial = {"subject": subject_name_in_query(request), "why_not": request.GET.get("why_not")}
    form, outcome = PlaygroundForm(request.POST or None, initial=initial), {}
    if form.is_valid():
        with refusals_on(form):
            outcome = _run(request, form.recall_request(request.project), form.cleaned_data["max_tokens"])
    return _show(request, form, outcome)


@needs(Ability.VIEW, GET_OR_POST)
def replay(request: ConsoleRequest, recall_id: UUID) -> HttpResponse:
    logged = LoggedRecall.objects.find(request.project, recall_id)
    if request.method != "POST":
        # As after a change of language or theme. Only a POST runs a recall.
        return go_to(request, "recall", logged.pk)
    asked = replay_request(logged)
    outcome = _run(request, asked.model_copy(update={"explain": True}), None)
    outcome |= {"replayed": logged, "returned_then": set(logged.deliveries.values_list("memory_id", flat=True))}
    return _show(request, PlaygroundForm(initial=form_values(asked)), outcome)


def _run(request: ConsoleRequest, asked: RecallRequest, max_tokens: int | None) -> dict[str, object]:
    context = build_context(request.project, asked, max_tokens or DEFAULT_MAX_TOKENS, playground=True)
    return {
        "context": context,
        "trace": context.recall.trace,
        "explanation": explanation_of(context.recall),
        "wanted": asked.why_not and Family.objects.find(request.project, asked.why_not),
        "wanted_is_in_block": any(memory.id == asked.why_not for memory in context.recall.memories),
    }


def _show(request: ConsoleRequest, form: PlaygroundForm, outcome: dict[str, object]) -> HttpResponse:
    recent = Subject.objects.in_project(request.project).order_by("-changed_at")[:SUGGESTED_SUBJECTS]
    form.fields["subject"].widget.attrs["list"] = "subjects"
    return render(request, "console/playground.html", {"form": form, "subjects": recent, **outcome})
