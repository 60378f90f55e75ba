"""Trying a recall, and replaying one.

A result is the page of a logged recall, so Back and Reload post nothing.

Only a query that the log must not keep is answered in place.
"""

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
from retrieval.usage.deliveries import delivered_texts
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
            if (logged := LoggedRecall.objects.find(request.project, recall_id)).request is None:
                return _result(request, logged, call, call.request.why_not)
            wanted = {"why_not": str(call.request.why_not)} if call.request.why_not else {}
            return go_to(request, "replay", recall_id, **wanted)
    return _show(request, form)


@needs(Ability.VIEW, GET_OR_POST)
def replay(request: ConsoleRequest, recall_id: UUID) -> HttpResponse:
    logged = LoggedRecall.objects.find(request.project, recall_id)
    if logged.request is None:
        return go_to(request, "recall", logged.pk)
    return _result(request, logged, logged_call(logged), required(WhyNotForm(request.GET))["why_not"])


def _result(request: ConsoleRequest, logged: LoggedRecall, call: Call, why_not: UUID | None) -> HttpResponse:
    wanted = Family.objects.in_project(request.project).filter(pk=why_not).first() if why_not else None
    explained = call.request.model_copy(update={"explain": True, "why_not": wanted and wanted.pk})
    found, context = run_again(request.project, replace(call, request=explained))
    then, explanation = deliveries_to_judge(logged), explanation_of(found)
    numbers, texts = {pk: one.revision for pk, one in logged.deliveries.items() if pk in then}, delivered_texts(logged)

    def was_returned(pk: UUID, revision: int, text: str) -> bool:
        """In these words: a fact keeps its id when it changes."""
        return numbers.get(pk) == revision or texts.get(pk) == text

    same = {one.id: then[one.id] for one in found.memories if was_returned(one.id, one.revision, one.text)}
    outcome: dict[str, object] = {
        "logged": logged,
        "is_whole": call.is_whole,
        "found": found,
        "context": context,
        "trace": found.trace,
        "explanation": explanation,
        "results": [(memory, breakdown, same.get(memory.id)) for memory, breakdown in explanation.results],
        "no_longer_returned": len(then) - len(same),
        "wanted": wanted,
        "wanted_is_current": wanted
        and any((one.id, one.revision) == (wanted.pk, wanted.current_revision.number) for one in found.memories),
    }
    if wanted and wanted.pk in then:
        got_it = was_returned(wanted.pk, wanted.current_revision.number, wanted.current_revision.text)
        outcome |= {"wanted_was_returned": got_it, "got_instead": None if got_it else texts.get(wanted.pk)}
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
