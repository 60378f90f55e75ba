"""Changing memories."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from lifecycle.deletion import delete_memory
from lifecycle.forget import forget_memory, restore_memory
from memories.editing import edit_memory, merge_memories, revert_memory
from memories.inputs import parse
from memories.models import Family
from memories.observation_input import ObservationInput
from memories.observe import observe
from memories.vocabulary import Kind, Origin
from memoryhub.console.access import GET_OR_POST, POST, ConsoleRequest, go_back, go_to, needs
from memoryhub.console.audit import Action, audit
from memoryhub.console.filters import MemorySearch
from memoryhub.console.forms import AddForm, EditForm, MergeForm, RevertForm, SelectionForm, refusals_on, required
from memoryhub.console.listing import Listing
from memoryhub.console.roles import Ability
from memoryhub.console.views.subjects import subject_name_in_query


@needs(Ability.EDIT, GET_OR_POST)
def add(request: ConsoleRequest) -> HttpResponse:
    form = AddForm(request.POST or None, initial={"subject": subject_name_in_query(request)})
    if form.is_valid():
        fact = {name: value for name, value in form.cleaned_data.items() if value}
        with refusals_on(form):
            given = parse(ObservationInput, {"subject": fact.pop("subject"), "facts": [fact]})
            observation = observe(request.project, given, origin=Origin.OPERATOR)
            audit(request, Action.ADD, observation)
            return go_to(request, "observation", observation.pk)
    return render(request, "console/add.html", {"form": form})


@needs(Ability.EDIT, GET_OR_POST)
def edit(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    shown = family.current_revision
    form = EditForm(request.POST or None, initial={"text": shown.text, "expected_revision": shown.number})
    if form.is_valid():
        with refusals_on(form):
            edit_memory(family, actor=request.actor, **form.cleaned_data)
            return _done(request, Action.EDIT, family, _("Saved."))
    is_stale = form.is_bound and form.cleaned_data.get("expected_revision") != family.current_revision.number
    return render(request, "console/edit.html", {"form": form, "family": family, "is_stale": is_stale})


@needs(Ability.EDIT, POST)
def revert(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    revert_memory(family, required(RevertForm(request.POST))["revision"], actor=request.actor)
    return _done(request, Action.REVERT, family, _("Reverted, as a new revision."))


@needs(Ability.EDIT, POST)
def pin(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    edit_memory(family, pinned=True, actor=request.actor, reason="")
    return _done(request, Action.PIN, family, _("Pinned."))


@needs(Ability.EDIT, POST)
def unpin(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    edit_memory(family, pinned=False, actor=request.actor, reason="")
    return _done(request, Action.UNPIN, family, _("Unpinned."))


@needs(Ability.EDIT, GET_OR_POST)
def merge_targets(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    others = family.subject.families.recallable().filter(kind=family.kind, speaker=family.speaker).exclude(pk=family.pk)
    listing = Listing(request, MemorySearch, others.select_related("current_revision").order_by("-created_at", "id"))
    return listing.render("console/merge.html", family=family)


@needs(Ability.EDIT, POST)
def merge(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    into = Family.objects.find(request.project, required(MergeForm(request.POST))["into"])
    merge_memories(family, into, actor=request.actor, reason="")
    audit(request, Action.MERGE, family)
    messages.success(request, _("Merged. This memory now holds the evidence of both."))
    return go_to(request, "memory", into.pk)


@needs(Ability.EDIT, POST)
def forget(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    forget_memory(family, actor=request.actor)
    return _done(request, Action.FORGET, family, _("Forgotten. It stays out of recall until it is restored."))


@needs(Ability.EDIT, POST)
def forget_selected(request: ConsoleRequest) -> HttpResponse:
    selected = required(SelectionForm(request.POST))["memories"]
    families = list(Family.objects.in_project(request.project).filter(pk__in=selected, forgotten_at=None))
    # Forgetting one can hide another of the selection, such as the summary that rests on it.
    for family in sorted(families, key=lambda family: not (family.derived or family.kind == Kind.SUMMARY)):
        forget_memory(family, actor=request.actor)
        audit(request, Action.FORGET, family)
    done = ngettext("%(count)s memory was forgotten.", "%(count)s memories were forgotten.", len(families))
    messages.success(request, done % {"count": len(families)})
    return go_back(request)


@needs(Ability.EDIT, POST)
def restore(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    restore_memory(family, actor=request.actor)
    return _done(request, Action.RESTORE, family, _("Restored."))


@needs(Ability.ERASE, POST)
def delete(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    target = str(family)
    delete_memory(family, actor=request.actor)
    audit(request, Action.DELETE, target)
    messages.success(request, _("The memory was deleted."))
    return go_to(request, "subject", family.subject_id)


def _done(request: ConsoleRequest, action: Action, family: Family, notice: str) -> HttpResponse:
    audit(request, action, family)
    messages.success(request, notice)
    return go_to(request, "memory", family.pk)
