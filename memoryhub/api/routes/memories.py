from typing import Self
from uuid import UUID

from django.http import HttpResponse
from django.utils import timezone
from ninja import Query
from pydantic import Field, model_validator

from lifecycle.privacy.forget import forget_memory, restore_memory
from lifecycle.snapshot import snapshot
from memories.history.records import MemoryRecord, RevisionRecord, load_record, load_records, load_revisions
from memories.inputs import Identifier, Input, Moment, Scope
from memories.inputs import Query as Reason
from memories.models import Family
from memories.search.criteria import Criteria, MetadataFilter, check_period
from memories.vocabulary import Kind, Status
from memoryhub.api import routers
from memoryhub.api.access import READ, WRITE, ApiRequest, within_reach
from memoryhub.api.replies import AsJson, Page, Paging, page_of, reply


class MemoryFilter(Paging):
    subject: Identifier | None = None
    kind: Kind | None = None
    type: Identifier | None = None
    status: Status | None = None
    key: Identifier | None = None
    topic: Identifier | None = None
    session: Identifier | None = None
    scope: AsJson[Scope] | None = Field(None, description="A JSON object: the labels that a memory must have.")
    metadata: AsJson[MetadataFilter] | None = Field(None, description="A JSON object, as in a recall.")
    observed_after: Moment | None = None
    observed_before: Moment | None = None

    @model_validator(mode="after")
    def _has_a_possible_period(self) -> Self:
        check_period(self.observed_after, self.observed_before)
        return self


class Because(Input):
    reason: Reason | None = None


@routers.memories.get("/memories", auth=READ, response=Page[MemoryRecord])
@snapshot()
def list_memories(request: ApiRequest, query: Query[MemoryFilter]) -> HttpResponse:
    """Oldest first, of every status unless one is named."""
    wanted = {name: getattr(query, name) for name in ("kind", "type", "key", "topic", "session")}
    wanted |= {"subject__name": query.subject, "scope__contains": query.scope}
    criteria = Criteria(query.metadata or {}, query.observed_after, query.observed_before)
    families = Family.objects.in_project(request.auth.project).filter(**{k: v for k, v in wanted.items() if v})
    families = families.filter(criteria.condition())
    if query.status:
        families = families.with_status(query.status, timezone.now())
    rows, cursor = page_of(within_reach(request.auth, families), query)
    return reply(Page(load_records(rows), cursor))


@routers.memories.get("/memories/{uuid:id}/revisions", auth=READ, response=Page[RevisionRecord])
@snapshot()
def list_revisions(request: ApiRequest, id: UUID) -> HttpResponse:
    """Oldest first, on one page."""
    return reply(Page(load_revisions(Family.objects.find(request.auth.project, id))))


@routers.memories.get("/memories/{uuid:id}", auth=READ, response=MemoryRecord)
@snapshot()
def get_memory(request: ApiRequest, id: UUID) -> HttpResponse:
    return reply(load_record(Family.objects.find(request.auth.project, id)))


@routers.memories.post("/memories/{uuid:id}/forget", auth=WRITE, response=MemoryRecord)
def forget(request: ApiRequest, id: UUID, body: Because = Because()) -> HttpResponse:  # noqa: B008
    """Keep it out of recall until it is restored: a fact with the words that state it, an episode with its facts."""
    family = Family.objects.find(request.auth.project, id)
    forget_memory(family, actor=str(request.auth), reason=body.reason or "")
    return reply(load_record(family))


@routers.memories.post("/memories/{uuid:id}/restore", auth=WRITE, response=MemoryRecord)
def restore(request: ApiRequest, id: UUID, body: Because = Because()) -> HttpResponse:  # noqa: B008
    """Bring back a forgotten or archived memory."""
    family = Family.objects.find(request.auth.project, id)
    restore_memory(family, actor=str(request.auth), reason=body.reason or "")
    return reply(load_record(family))
