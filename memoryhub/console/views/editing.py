"""Changing memories."""

import json
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from lifecycle.privacy.deletion.delete import delete_memory
from lifecycle.privacy.deletion.purge import MEMORY_DELETED
from lifecycle.privacy.forget import facts_stated_in, forget_memories, restore_memory
from memories.errors import Conflict, NotFound, Stale
from memories.history.manual.editing import edit_memory, revert_memory
from memories.history.manual.merging import merge_memories, unmerge_memory, would_lapse
from memories.history.withdrawal.spans import merge_chain
from memories.ingest.observe import observe
from memories.ingest.schemas import ObservationInput
from memories.inputs import parse
from memories.models import Family, Transition
from memories.vocabulary import Origin, Status
from memoryhub.console.access import GET_OR_POST, POST, ConsoleRequest, go_back, go_to, needs
from memoryhub.console.audit import Action, audit
from memoryhub.console.forms.actions import (
    AddForm,
    EditForm,
    MergeForm,
    RevertForm,
    SelectionForm,
    refusals_on,
    required,
)
from memoryhub.console.forms.filters import MemorySearch
from memoryhub.console.listing import Listing
from memoryhub.console.roles import Ability
from memoryhub.console.views.subjects import subject_name_in_query
from memoryhub.console.words import word


@needs(Ability.EDIT, GET_OR_POST)
def add(request: ConsoleRequest) -> HttpResponse:
    form = AddForm(request.project, request.POST or None, initial={"subject": subject_name_in_query(request)})
    if form.is_valid():
        fact = {name: value for name, value in form.cleaned_data.items() if value and name != "nonce"}
        with refusals_on(form):
            given = parse(ObservationInput, {"subject": fact.pop("subject"), "facts": [fact]})
            started, this_form = timezone.now(), json.dumps(form.cleaned_data, sort_keys=True)
            observation = observe(request.project, given, origin=Origin.OPERATOR, idempotency_key=this_form)
            if observation.received_at >= started:
                audit(request, Action.ADD, observation)
            return go_to(request, "observation", observation.pk)
    return render(request, "console/add.html", {"form": form})


@needs(Ability.EDIT, GET_OR_POST)
def edit(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    form, labels = EditForm(family, request.POST or None), (family.type, family.topic)
    if form.is_valid():
        with refusals_on(form):
            try:
                changed = edit_memory(family, actor=request.actor, **form.draft, **form.expected)
            except Conflict:
                return offer_to_replace(request, family, **form.draft)
            notice = _("Saved.")
            if (family.type, family.topic) != labels:
                now = " · ".join(map(word, filter(None, (family.type, family.topic))))
                notice += " " + _("Its type and topic are now: %(labels)s.") % {"labels": now}
            return _done(request, Action.EDIT, family, notice, changed)
    return render(request, "console/edit.html", {"form": form, "family": family})


def offer_to_replace(request: ConsoleRequest, family: Family, why: str = "", **draft: Any) -> HttpResponse:
    """Show what the memory says now, or the one that it was merged into, above the text that was not saved."""
    standing = Family.objects.find(request.project, merge_chain(family)[-1].pk)
    why = why or _("Not saved: this memory changed while you were editing. It now says:")
    return render(request, "console/edit.html", {"form": EditForm(standing, **draft), "family": standing, "stale": why})


@needs(Ability.EDIT, POST)
def revert(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family, given = Family.objects.find(request.project, memory_id), required(RevertForm(request.POST))
    try:
        changed = revert_memory(
            family, given["revision"], actor=request.actor, expected_revision=given["expected_revision"]
        )
    except Stale:
        why = _("Not reverted: this memory changed after you opened it. It now says:")
        return offer_to_replace(request, family, why, text=family.revisions.get(number=given["revision"]).text)
    return _done(request, Action.REVERT, family, _("Reverted, as a new revision."), changed)


@needs(Ability.EDIT, POST)
def pin(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    changed = edit_memory(family, pinned=True, actor=request.actor)
    return _done(request, Action.PIN, family, _("Pinned."), changed)


@needs(Ability.EDIT, POST)
def unpin(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    changed = edit_memory(family, pinned=False, actor=request.actor)
    return _done(request, Action.UNPIN, family, _("Unpinned."), changed)


@needs(Ability.EDIT, GET_OR_POST)
def merge_targets(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family, now = Family.objects.find(request.project, memory_id), timezone.now()
    others = family.subject.families.recallable().filter(kind=family.kind, speaker=family.speaker).exclude(pk=family.pk)
    listing = Listing(request, MemorySearch, others.select_related("current_revision").order_by("-created_at", "id"))
    rows = [(other, would_lapse(family, other, now)) for other in listing.page]
    return listing.render("console/merge.html", family=family, rows=rows)


@needs(Ability.EDIT, POST)
def merge(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family, given = Family.objects.find(request.project, memory_id), required(MergeForm(request.POST))
    into = Family.objects.find(request.project, given["into"])
    try:
        changed = merge_memories(family, into, actor=request.actor, expected_revision=given["expected_revision"])
    except Stale:
        messages.error(request, _("Not merged: this memory changed after you opened it. Read it again."))
        return go_to(request, "merge_targets", family.pk)
    if changed:
        audit(request, Action.MERGE, family)
    messages.success(request, _("Merged. This memory now holds the evidence of both."))
    return go_to(request, "memory", into.pk)


@needs(Ability.EDIT, POST)
def unmerge(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    changed = unmerge_memory(family, actor=request.actor)
    return _done(request, Action.UNMERGE, family, _("The merge was undone."), changed)


@needs(Ability.EDIT, POST)
def forget(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    _forget(request, [family], _("Forgotten. It stays out of recall until it is restored."))
    return go_to(request, "memory", family.pk)


@needs(Ability.EDIT, POST)
def forget_selected(request: ConsoleRequest) -> HttpResponse:
    selected = required(SelectionForm(request.POST))["memories"]
    families = list(Family.objects.in_project(request.project).filter(pk__in=selected))
    done = ngettext("%(count)s memory was forgotten.", "%(count)s memories were forgotten.", len(families))
    _forget(request, families, done % {"count": len(families)})
    return go_back(request)


@needs(Ability.EDIT, POST)
def restore(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    changed = restore_memory(family, actor=request.actor)
    return _done(request, Action.RESTORE, family, _("Restored."), changed)


@needs(Ability.ERASE, POST)
def delete(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    try:
        family = Family.objects.find(request.project, memory_id)
        target = str(family)
        delete_memory(family, actor=request.actor)
        audit(request, Action.DELETE, target)
    except NotFound:
        pass
    # A second click finds only the record of the first.
    record = Transition.objects.filter(subject__project=request.project, memory_id=memory_id, action=MEMORY_DELETED)
    if (subject_id := record.values_list("subject", flat=True).first()) is None:
        raise Http404
    messages.success(request, _("The memory was deleted."))
    return go_to(request, "subject", subject_id)


def _forget(request: ConsoleRequest, families: list[Family], notice: str) -> None:
    forgotten = forget_memories(families, actor=request.actor)
    for family in forgotten:
        audit(request, Action.FORGET, family)
    messages.success(request, notice)
    if count := len(set(forgotten) - set(families)):
        also = ngettext(
            "%(count)s fact that rested on nothing else was forgotten too.",
            "%(count)s facts that rested on nothing else were forgotten too.",
            count,
        )
        messages.success(request, also % {"count": count})
    if count := facts_stated_in(families).filter(forgotten_at=None).count():
        stays = ngettext(
            "%(count)s fact that it states was also said elsewhere, and is still recalled.",
            "%(count)s facts that it states were also said elsewhere, and are still recalled.",
            count,
        )
        messages.warning(request, stays % {"count": count})


def _done(request: ConsoleRequest, action: Action, family: Family, notice: str, changed: bool) -> HttpResponse:
    """A request that was sent twice ends as the first did, and is audited once."""
    if changed:
        audit(request, action, family)
    messages.success(request, notice)
    if (status := family.status_at(timezone.now())) not in (Status.ACTIVE, Status.DISPUTED):
        messages.warning(request, _("Recall does not return it. Its status is: %(status)s.") % {"status": word(status)})
    return go_to(request, "memory", family.pk)
