"""A subject's attributes, and the people and things that it speaks of."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from django.http import HttpResponse
from django.utils import timezone
from ninja import Query

from memories.history.records import MemoryRecord, load_records
from memories.inputs import MAX_RESULTS, Identifier, Moment
from memories.knowledge.attributes import Attribute, attributes_of
from memories.knowledge.entities import NEVER_TRUE, facts_of
from memories.models import Entity, Family, Subject
from memories.vocabulary import EntityKind
from memoryhub.api import routers
from memoryhub.api.access import READ, ApiRequest
from memoryhub.api.replies import Page, Paging, page_of, reply


class OfSubject(Paging):
    subject: Identifier


class AttributeFilter(OfSubject):
    as_of: Moment | None = None


@dataclass(frozen=True)
class EntityRecord:
    id: UUID
    name: str
    aliases: list[str]
    kind: EntityKind
    relation: str | None
    subject: str
    speaker: str


@dataclass(frozen=True)
class EntityWithMemories(EntityRecord):
    memories: list[MemoryRecord]


@routers.subjects.get("/attributes", auth=READ, response=Page[Attribute])
def list_attributes(request: ApiRequest, query: Query[AttributeFilter]) -> HttpResponse:
    """The values that hold now or at `as_of`, each with the memory behind it. An unknown subject has none."""
    subject = Subject.objects.called(request.auth.project, query.subject).first()
    attributes = attributes_of(subject, query.as_of or timezone.now()) if subject else []
    by_memory = defaultdict(list)
    for attribute in attributes:
        by_memory[attribute.memory_id].append(attribute)
    facts, cursor = page_of(Family.objects.filter(subject=subject, pk__in=by_memory).only("created_at"), query)
    return reply(Page([attribute for fact in facts for attribute in by_memory[fact.pk]], cursor))


@routers.subjects.get("/entities", auth=READ, response=Page[EntityRecord])
def list_entities(request: ApiRequest, query: Query[OfSubject]) -> HttpResponse:
    entities = Entity.objects.in_project(request.auth.project).filter(subject__name=query.subject)
    rows, cursor = page_of(entities.select_related("subject").defer("memory_ids"), query)
    return reply(Page([_record(entity) for entity in rows], cursor))


@routers.subjects.get("/entities/{uuid:id}", auth=READ, response=EntityWithMemories)
def get_entity(request: ApiRequest, id: UUID) -> HttpResponse:
    """With its latest 100 facts, newest first, that are neither forgotten nor merged."""
    entity = Entity.objects.find(request.auth.project, id)
    facts = facts_of(entity).visible().filter(forgotten_at=None, merged_into=None).exclude(NEVER_TRUE)
    facts = facts.order_by("-last_seen_at", "pk")
    return reply(EntityWithMemories(**vars(_record(entity)), memories=load_records(facts[:MAX_RESULTS])))


def _record(entity: Entity) -> EntityRecord:
    return EntityRecord(
        id=entity.pk,
        name=entity.name,
        aliases=entity.aliases,
        kind=EntityKind(entity.kind),
        relation=entity.relation or None,
        subject=entity.subject.name,
        speaker=entity.speaker or entity.subject.name,
    )
