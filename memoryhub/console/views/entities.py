"""A person, a pet or an organisation: its facts, and merging and splitting it."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.utils.translation import gettext as _

from memories.errors import NotFound
from memories.history.manual.entity_editing import merge_entities, split_entity
from memories.knowledge.entities import facts_of
from memories.models import Entity
from memories.vocabulary import EntityKind
from memoryhub.console.access import GET_OR_POST, POST, ConsoleRequest, go_to, needs, refuse_if_gone
from memoryhub.console.audit import Action, audit
from memoryhub.console.forms.actions import MergeForm, SelectionForm, required
from memoryhub.console.forms.filters import MemorySearch
from memoryhub.console.listing import Listing
from memoryhub.console.roles import Ability

MAX_MERGE_TARGETS = 500


@needs(Ability.VIEW, GET_OR_POST)
def entity(request: ConsoleRequest, entity_id: UUID) -> HttpResponse:
    found = Entity.objects.find(request.project, entity_id)
    facts = facts_of(found).visible().filter(merged_into=None).select_related("current_revision")
    others = found.subject.entities.visible().filter(speaker=found.speaker).exclude(pk=found.pk).defer("memory_ids")
    alike = others.filter if found.kind == EntityKind.ORGANISATION else others.exclude
    return Listing(request, MemorySearch, facts.order_by("-last_seen_at", "pk")).render(
        "console/entity.html",
        entity=found,
        others=alike(kind=EntityKind.ORGANISATION).order_by("name", "pk")[:MAX_MERGE_TARGETS],
    )


@needs(Ability.EDIT, POST)
def merge(request: ConsoleRequest, entity_id: UUID) -> HttpResponse:
    try:
        found = Entity.objects.find(request.project, entity_id)
    except NotFound:
        return _merged_already(request)
    into_id = required(MergeForm(request.POST))["into"]
    refuse_if_gone(Entity, into_id)
    into = Entity.objects.find(request.project, into_id)
    merge_entities(found, into, actor=request.actor)
    audit(request, Action.MERGE_ENTITY, into)
    messages.success(request, _("Merged. The facts and aliases of both are now here."))
    return go_to(request, "entity", into.pk)


@needs(Ability.EDIT, POST)
def split(request: ConsoleRequest, entity_id: UUID) -> HttpResponse:
    found = Entity.objects.find(request.project, entity_id)
    chosen = required(SelectionForm(request.POST))["memories"]
    if _split_already(request, found, chosen):
        messages.warning(request, _("That has been changed or removed already. This is how things stand now."))
        return go_to(request, "subject", found.subject_id)
    other = split_entity(found, chosen, actor=request.actor)
    audit(request, Action.SPLIT_ENTITY, found)
    messages.success(request, _("Split. Those facts are now about somebody else."))
    return go_to(request, "subject", other.subject_id)


def _split_already(request: ConsoleRequest, entity: Entity, chosen: list[UUID]) -> bool:
    """Whether an earlier click, or a colleague, has moved all these facts away."""
    was_split = request.project.audit_entries.filter(action=Action.SPLIT_ENTITY, target=str(entity)).exists()
    return was_split and not facts_of(entity).filter(pk__in=chosen).exists()


def _merged_already(request: ConsoleRequest) -> HttpResponse:
    """The entity's own page is gone, so this leads to the one that it was to join."""
    form = MergeForm(request.POST)
    if not form.is_valid():
        raise Http404
    into = Entity.objects.find(request.project, form.cleaned_data["into"])
    messages.warning(request, _("That has been changed or removed already. This is how things stand now."))
    return go_to(request, "entity", into.pk)
