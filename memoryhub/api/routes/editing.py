"""Editing and merging memories, and the profile."""

from uuid import UUID

from django.http import HttpResponse
from ninja import Query
from pydantic import StrictBool, StrictInt

from memories import inputs
from memories.errors import Invalid
from memories.history.manual.editing import edit_memory
from memories.history.manual.merging import merge_memories, unmerge_memory
from memories.history.profile import profile_of
from memories.history.records import MemoryRecord, load_record
from memories.models import Family, Subject
from memoryhub.api import routers
from memoryhub.api.access import READ, WRITE, ApiRequest
from memoryhub.api.replies import QueryInput, reply


class Edit(inputs.Input):
    text: inputs.Query | None = None
    reason: inputs.Query | None = None
    pinned: StrictBool | None = None
    type: inputs.Identifier | None = None
    topic: inputs.Identifier | None = None
    expected_revision: StrictInt | None = None


class Merge(inputs.Input):
    into: UUID
    reason: inputs.Query | None = None
    expected_revision: StrictInt | None = None


class Unmerge(inputs.Input):
    reason: inputs.Query | None = None


class OfSubject(QueryInput):
    subject: inputs.Identifier


@routers.memories.patch("/memories/{uuid:id}", auth=WRITE, response=MemoryRecord)
def edit(request: ApiRequest, id: UUID, body: Edit) -> HttpResponse:
    """New text becomes a revision that corrects the current one. 409 if `expected_revision` is not the current one."""
    family = Family.objects.find(request.auth.project, id)
    if all(value is None for value in (body.text, body.pinned, body.type, body.topic)):
        raise Invalid("body", "give text, pinned, type or topic")
    edit_memory(
        family,
        text=body.text,
        pinned=body.pinned,
        type=body.type,
        topic=body.topic,
        actor=str(request.auth),
        reason=body.reason or "",
        expected_revision=body.expected_revision,
    )
    return reply(load_record(family))


@routers.memories.post("/memories/{uuid:id}/merge", auth=WRITE, response=MemoryRecord)
def merge(request: ApiRequest, id: UUID, body: Merge) -> HttpResponse:
    """Returns the memory that remains. 409 if that one has expired, or ends sooner, while this one holds."""
    family, into = (Family.objects.find(request.auth.project, pk) for pk in (id, body.into))
    merge_memories(
        family, into, actor=str(request.auth), reason=body.reason or "", expected_revision=body.expected_revision
    )
    return reply(load_record(into))


@routers.memories.post("/memories/{uuid:id}/unmerge", auth=WRITE, response=MemoryRecord)
def unmerge(request: ApiRequest, id: UUID, body: Unmerge = Unmerge()) -> HttpResponse:  # noqa: B008
    """Undo the merge of this memory into another."""
    family = Family.objects.find(request.auth.project, id)
    unmerge_memory(family, actor=str(request.auth), reason=body.reason or "")
    return reply(load_record(family))


@routers.subjects.get("/profile", auth=READ, response=dict[str, list[MemoryRecord]])
def get_profile(request: ApiRequest, query: Query[OfSubject]) -> HttpResponse:
    """The facts that hold now, by type. A subject of whom nothing is known has an empty profile."""
    known = Subject.objects.called(request.auth.project, query.subject).first()
    return reply(profile_of(known) if known else {})
