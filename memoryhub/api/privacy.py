"""Deletion, erasure and export."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from ninja import Query
from pydantic import JsonValue

from lifecycle import deletion
from lifecycle.erasure.request import ErasureInput, request_erasure
from lifecycle.export import export_subject
from lifecycle.models import Erasure, ErasureStatus
from memories.inputs import MAX_RESULTS, Identifier
from memories.models import Family, Observation, Subject
from memoryhub.api import routers
from memoryhub.api.access import ERASE, ApiRequest
from memoryhub.api.replies import Page, QueryInput, reply


class OfSubject(QueryInput):
    subject: Identifier


class OfPerson(OfSubject):
    speaker: Identifier | None = None


@dataclass(frozen=True)
class Deleted:
    id: UUID
    deleted: bool = True


@dataclass(frozen=True)
class ErasureRecord:
    """When `done`, the receipt."""

    id: UUID
    status: ErasureStatus
    fingerprint: str
    of_speaker: bool
    block: bool
    actor: str
    received_at: datetime
    due_at: datetime
    accepted_at: datetime
    finished_at: datetime | None
    verified: bool
    expected: dict[str, int]
    counts: dict[str, int]


@routers.memories.delete("/memories/{uuid:id}", auth=ERASE, response=Deleted)
def delete_memory(request: ApiRequest, id: UUID) -> HttpResponse:
    """Delete it for good, with its history and the words that it rested on."""
    deletion.delete_memory(Family.objects.find(request.auth.project, id), actor=str(request.auth))
    return reply(Deleted(id))


@routers.observations.delete("/observations/{uuid:id}", auth=ERASE, response=Deleted)
def delete_observation(request: ApiRequest, id: UUID) -> HttpResponse:
    """Delete it for good, with whatever rested on it alone."""
    deletion.delete_observation(Observation.objects.find(request.auth.project, id), actor=str(request.auth))
    return reply(Deleted(id))


@routers.privacy.post("/erasures", auth=ERASE, response={202: ErasureRecord})
def create_erasure(request: ApiRequest, body: ErasureInput) -> HttpResponse:
    """Erase a subject, or one speaker within it. The data is hidden from now on."""
    erasure = request_erasure(
        request.auth.project,
        body.subject,
        speaker=body.speaker or "",
        block=body.block,
        actor=str(request.auth),
        received_at=body.received_at,
    )
    return reply(_record(erasure), 202)


@routers.privacy.get("/erasures", auth=ERASE, response=Page[ErasureRecord])
def find_erasures(request: ApiRequest, query: Query[OfPerson]) -> HttpResponse:
    """The latest requests about a subject or speaker, found by the keyed hash of the name. On one page."""
    erasures = Erasure.objects.about(request.auth.project, query.subject, query.speaker or "")
    return reply(Page([_record(erasure) for erasure in erasures[:MAX_RESULTS]]))


@routers.privacy.get("/erasures/{uuid:id}", auth=ERASE, response=ErasureRecord)
def get_erasure(request: ApiRequest, id: UUID) -> HttpResponse:
    return reply(_record(Erasure.objects.find(request.auth.project, id)))


@routers.privacy.get("/export", auth=ERASE, response=dict[str, JsonValue])
def export(request: ApiRequest, query: Query[OfSubject]) -> StreamingHttpResponse:
    """Everything held on the subject, as one streamed JSON document that `memoryhub import` reads back."""
    subject = Subject.objects.named(request.auth.project, query.subject)
    return StreamingHttpResponse(export_subject(subject), content_type="application/json")


def _record(erasure: Erasure) -> ErasureRecord:
    return ErasureRecord(
        id=erasure.pk,
        status=ErasureStatus(erasure.status),
        fingerprint=erasure.fingerprint,
        of_speaker=erasure.of_speaker,
        block=erasure.block,
        actor=erasure.actor,
        received_at=erasure.received_at,
        due_at=erasure.due_at,
        accepted_at=erasure.accepted_at,
        finished_at=erasure.finished_at,
        verified=erasure.status == ErasureStatus.DONE,
        expected=erasure.expected,
        counts=erasure.counts,
    )
