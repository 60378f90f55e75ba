"""Trying a recall, and replaying one. A result is the page of a logged recall, so Back and Reload post nothing."""

from dataclasses import replace
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from memories.models import Family, Subject
from memoryhub.console.access import GET_OR_POST, ConsoleRequest, go_to, needs
from memoryhub.console.forms.actions import refusals_on, required
from memoryhub.console.forms.playground import PlaygroundForm, explanation_of, form_values
from memoryhub.console.roles import Ability
from memoryhub.console.views.subjects import subject_name_in_query
from retrieval.models import LoggedRecall
from retrieval.replay import Call, logged_call, try_call
from retrieval.replay import replay as run_again
from retrieval.usage.feedback import deliveries_to_judge

SUGGESTED_SUBJECTS = 100


class WhyNotForm(forms.Form):
    why_not = forms.UUIDField(required=False)


@needs(Ability.VIEW, GET_OR_POST)
def playground(request: ConsoleRequest) -> HttpResponse:
    initial = {"subject": subject_name_in_query(request), "why_not": request.GET.get("why_not")}
    form = PlaygroundForm(request.POST or None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            call = form.call(request.project)
            recall_id = _replayed(request, form.cleaned_data["replay_of"], call) or try_call(request.project, call)
            wanted = {"why_not": str(call.request.why_not)} if call.request.why_not else {}
            return go_to(request, "replay", recall_id, **wanted)
    return _show(request, form)


@needs(Ability.VIEW, GET_OR_POST)
def replay(request: ConsoleRequest, recall_id: UUID) -> HttpResponse:
    logged = LoggedRecall.objects.find(request.project, recall_id)
    if logged.request is None:
        return go_to(request, "recall", logged.pk)
    call, why_not = logged_call(logged), required(WhyNotForm(request.GET))["why_not"]
    wanted = why_not and Family.objects.in_project(request.project).filter(pk=why_not).first()
    explained = call.request.model_copy(update={"explain": True, "why_not": wanted and wanted.pk})
    found, context = run_again(request.project, replace(call, request=explained))
    then, explanation = deliveries_to_judge(logged), explanation_of(found)
    outcome = {
        "logged": logged,
        "is_whole": call.is_whole,
        "found": found,
        "context": context,
        "trace": found.trace,
        "explanation": explanation,
        "results": [(memory, breakdown, then.get(memory.id)) for memory, breakdown in explanation.results],
        "no_longer_returned": len(then.keys() - {memory.id for memory in found.memories}),
        "wanted": wanted,
        "wanted_was_returned": bool(wanted and wanted.pk in then),
    }
    return _show(
        request, PlaygroundForm(initial=form_values(call) | {"replay_of": logged.pk, "why_not": why_not}), **outcome
    )


def _replayed(request: ConsoleRequest, recall_id: UUID | None, call: Call) -> UUID | None:
    """The application's recall that the form came from, if nothing but "why not" was changed."""
    held = LoggedRecall.objects.in_project(request.project).filter(playground=False, request__isnull=False)
    logged = held.filter(pk=recall_id).first() if recall_id else None
    return logged.pk if logged and form_values(logged_call(logged)) == form_values(call) else None


def _show(request: ConsoleRequest, form: PlaygroundForm, **outcome: object) -> HttpResponse:
    recent = Subject.objects.in_project(request.project).order_by("-changed_at")[:SUGGESTED_SUBJECTS]
    form.fields["subject"].widget.attrs["list"] = "subjects"
    return render(request, "console/playground.html", {"form": form, "subjects": recent, **outcome})
