"""Editing and merging memories, and the profile."""

from uuid import UUID

from django.http import HttpResponse
from ninja import Query
from pydantic import StrictBool, StrictInt

from memories import inputs
from memories.editing import edit_memory, merge_memories
from memories.errors import Invalid
from memories.models import Family, Subject
from memories.profile import profile_of
from memories.records import MemoryRecord, load_record
from memoryhub.api import routers
from memoryhub.api.access import READ, WRITE, ApiRequest
from memoryhub.api.replies import QueryInput, reply


class Edit(inputs.Input):
    text: inputs.Query | None = None
    reason: inputs.Query | None = None
    pinned: StrictBool | None = None
    expected_revision: StrictInt | None = None


class Merge(inputs.Input):
    into: UUID
    reason: inputs.Query | None = None


class OfSubject(QueryInput):
    subject: inputs.Identifier


@routers.memories.patch("/memories/{uuid:id}", auth=WRITE, response=MemoryRecord)
def edit(request: ApiRequest, id: UUID, body: Edit) -> HttpResponse:
    """New text becomes a revision that corrects the current one. 409 if `expected_revision` is not the current one."""
    family = Family.objects.find(request.auth.project, id)
    if body.text is None and body.pinned is None:
        raise Invalid("body", "give text, pinned or both")
    edit_memory(
        family,
        text=body.text,
        pinned=body.pinned,
        actor=str(request.auth),
        reason=body.reason or "",
        expected_revision=body.expected_revision,
    )
    return reply(load_record(family))


@routers.memories.post("/memories/{uuid:id}/merge", auth=WRITE, response=MemoryRecord)
def merge(request: ApiRequest, id: UUID, body: Merge) -> HttpResponse:
    """Returns the memory that remains."""
    family, into = (Family.objects.find(request.auth.project, pk) for pk in (id, body.into))
    merge_memories(family, into, actor=str(request.auth), reason=body.reason or "")
    return reply(load_record(into))


@routers.subjects.get("/profile", auth=READ, response=dict[str, list[MemoryRecord]])
def get_profile(request: ApiRequest, query: Query[OfSubject]) -> HttpResponse:
    """The facts that hold now, by type. A subject of whom nothing is known has an empty profile."""
    known = Subject.objects.in_project(request.auth.project).filter(name=query.subject).first()
    return reply(profile_of(known) if known else {})
