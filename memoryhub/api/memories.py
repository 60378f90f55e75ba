from uuid import UUID

from django.http import HttpResponse
from django.utils import timezone
from ninja import Query

from lifecycle.forget import forget_memory, restore_memory
from memories.inputs import Identifier, Input
from memories.inputs import Query as Reason
from memories.models import Family
from memories.records import MemoryRecord, RevisionRecord, load_record, load_records, load_revisions
from memories.vocabulary import Kind, Status
from memoryhub.api import routers
from memoryhub.api.access import READ, WRITE, ApiRequest
from memoryhub.api.replies import Page, Paging, page_of, reply


class MemoryFilter(Paging):
    subject: Identifier | None = None
    kind: Kind | None = None
    type: Identifier | None = None
    status: Status | None = None


class Because(Input):
    reason: Reason | None = None


@routers.memories.get("/memories", auth=READ, response=Page[MemoryRecord])
def list_memories(request: ApiRequest, query: Query[MemoryFilter]) -> HttpResponse:
    """Oldest first, of every status unless one is named."""
    wanted = {"subject__name": query.subject, "kind": query.kind, "type": query.type}
    families = Family.objects.in_project(request.auth.project).filter(**{k: v for k, v in wanted.items() if v})
    if query.status:
        families = families.with_status(query.status, timezone.now())
    rows, cursor = page_of(families, query)
    return reply(Page(load_records(rows), cursor))


@routers.memories.get("/memories/{uuid:id}/revisions", auth=READ, response=Page[RevisionRecord])
def list_revisions(request: ApiRequest, id: UUID) -> HttpResponse:
    """Oldest first, on one page."""
    return reply(Page(load_revisions(Family.objects.find(request.auth.project, id))))


@routers.memories.get("/memories/{uuid:id}", auth=READ, response=MemoryRecord)
def get_memory(request: ApiRequest, id: UUID) -> HttpResponse:
    return reply(load_record(Family.objects.find(request.auth.project, id)))


@routers.memories.post("/memories/{uuid:id}/forget", auth=WRITE, response=MemoryRecord)
def forget(request: ApiRequest, id: UUID, body: Because = Because()) -> HttpResponse:  # noqa: B008
    """Keep it, and what states it, out of recall until it is restored."""
    family = Family.objects.find(request.auth.project, id)
    forget_memory(family, actor=str(request.auth), reason=body.reason or "")
    return reply(load_record(family))


@routers.memories.post("/memories/{uuid:id}/restore", auth=WRITE, response=MemoryRecord)
def restore(request: ApiRequest, id: UUID, body: Because = Because()) -> HttpResponse:  # noqa: B008
    """Bring back a forgotten or archived memory."""
    family = Family.objects.find(request.auth.project, id)
    restore_memory(family, actor=str(request.auth), reason=body.reason or "")
    return reply(load_record(family))
