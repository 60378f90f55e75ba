"""What an operator does to entities by hand: merge two, or split facts off one."""

from collections.abc import Collection, Iterable
from uuid import UUID

from django.db.models import F

from memories.errors import Invalid, NotFound
from memories.history.families import locked
from memories.knowledge.entities import facts_of, fold_into, refresh
from memories.models import Entity, Family, Subject, Transition
from memories.vocabulary import EntityKind


def merge_entities(entity: Entity, into: Entity, *, actor: str) -> None:
    """`into` gains the other's facts and aliases, and the other is gone."""
    if entity.pk == into.pk:
        raise Invalid("into", "an entity cannot be merged into itself")
    if (entity.subject_id, entity.speaker) != (into.subject_id, into.speaker):
        raise Invalid("into", "both entities must have the same subject and speaker")
    if (entity.kind == EntityKind.ORGANISATION) != (into.kind == EntityKind.ORGANISATION):
        raise Invalid("into", "an organisation can be merged only with another")
    with locked(entity.subject_id):
        _check_still_there(entity, into)
        fold_into(into.pk, [entity.pk])
        _record(facts_of(into), actor)
        _refresh(into)


def split_entity(entity: Entity, memories: Collection[UUID], *, actor: str) -> Entity:
    """Move these facts, with the aliases that they use, to a new entity."""
    with locked(entity.subject_id):
        _check_still_there(entity)
        facts = set(facts_of(entity).visible().filter(merged_into=None).values_list("pk", flat=True))
        if not memories or not facts.issuperset(memories):
            raise Invalid("memories", "choose some of this entity's facts")
        if facts.issubset(memories):
            raise Invalid("memories", "at least one fact must stay")
        moved = [*memories, *facts_of(entity).filter(merged_into__in=memories).values_list("pk", flat=True)]
        other = Entity.objects.create(subject_id=entity.subject_id)
        entity.facts.filter(pk__in=moved).update(entity=other)
        entity.mentions.filter(family__in=moved).update(entity=other)
        _record(facts_of(entity) | facts_of(other), actor)
        _refresh(entity, other)
    return other


def _check_still_there(*entities: Entity) -> None:
    if Entity.objects.filter(pk__in=[entity.pk for entity in entities]).count() < len(entities):
        raise NotFound("No such entity")


def _record(facts: Iterable[Family], actor: str) -> None:
    """`reprocess` leaves alone what an operator has touched."""
    Transition.objects.bulk_create(
        Transition(subject_id=fact.subject_id, memory_id=fact.pk, action="attributed", actor=actor) for fact in facts
    )


def _refresh(*entities: Entity) -> None:
    refresh(entity.pk for entity in entities)
    # A worker that has just chosen among the entities as they were must choose again.
    Subject.objects.filter(pk=entities[0].subject_id).update(facts_version=F("facts_version") + 1)
