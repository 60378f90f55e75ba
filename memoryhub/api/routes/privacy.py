"""Deletion, erasure and export."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from ninja import Query
from pydantic import JsonValue

from lifecycle.export.write import export_holdings, export_subject
from lifecycle.models import Erasure, ErasureStatus
from lifecycle.privacy.deletion import delete
from lifecycle.privacy.erasure.request import ErasureInput, erase_everywhere, request_erasure
from lifecycle.privacy.people import holdings_of, memory_counts, subjects_with_speaker
from memories.errors import Invalid, NotFound
from memories.inputs import MAX_RESULTS, Identifier, Input, Moment
from memories.models import Family, Observation, Subject
from memoryhub.api import routers
from memoryhub.api.access import ERASE, ApiRequest, Caller, subjects_of
from memoryhub.api.replies import Page, Paging, QueryInput, download, page_of, reply


class ExportQuery(QueryInput):
    subject: Identifier
    speaker: Identifier | None = None


class ErasuresQuery(QueryInput):
    subject: Identifier | None = None
    speaker: Identifier | None = None


class SpeakersQuery(Paging):
    name: Identifier


class PersonQuery(QueryInput):
    identifier: Identifier


class PersonErasureInput(Input):
    identifier: Identifier
    block: bool = False
    received_at: Moment | None = None


@dataclass(frozen=True)
class SpeakerRecord:
    subject: str
    speaker: str
    memories: int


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
    found: bool
    still_speaks_in: list[str]
    expected: dict[str, int]
    counts: dict[str, int]


@routers.memories.delete("/memories/{uuid:id}", auth=ERASE, response=Deleted)
def delete_memory(request: ApiRequest, id: UUID) -> HttpResponse:
    """Delete it for good, with its history and the words that it rested on."""
    delete.delete_memory(Family.objects.find(request.auth.project, id), actor=str(request.auth))
    return reply(Deleted(id))


@routers.observations.delete("/observations/{uuid:id}", auth=ERASE, response=Deleted)
def delete_observation(request: ApiRequest, id: UUID) -> HttpResponse:
    """Delete it for good, with whatever rested on it alone."""
    delete.delete_observation(Observation.objects.find(request.auth.project, id), actor=str(request.auth))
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
    return reply(_record(erasure, request.auth), 202)


@routers.privacy.post("/erasures/everywhere", auth=ERASE, response={202: Page[ErasureRecord]})
def create_erasures_everywhere(request: ApiRequest, body: PersonErasureInput) -> HttpResponse:
    """Erase the subject of that name, and the speaker of that name in every subject. Each is a request of its own."""
    erasures = erase_everywhere(
        request.auth.project, body.identifier, block=body.block, actor=str(request.auth), received_at=body.received_at
    )
    return reply(Page([_record(erasure, request.auth) for erasure in erasures]), 202)


@routers.privacy.get("/erasures", auth=ERASE, response=Page[ErasureRecord])
def find_erasures(request: ApiRequest, query: Query[ErasuresQuery]) -> HttpResponse:
    """The latest requests about a subject, a speaker in it, or a speaker in any subject. On one page."""
    if query.subject:
        erasures = Erasure.objects.about(request.auth.project, query.subject, query.speaker or "")
    elif query.speaker:
        erasures = Erasure.objects.of_person(request.auth.project, query.speaker).filter(of_speaker=True)
    else:
        raise Invalid("subject", "give a subject, a speaker or both")
    return reply(Page([_record(erasure, request.auth) for erasure in erasures[:MAX_RESULTS]]))


@routers.privacy.get("/erasures/{uuid:id}", auth=ERASE, response=ErasureRecord)
def get_erasure(request: ApiRequest, id: UUID) -> HttpResponse:
    return reply(_record(Erasure.objects.find(request.auth.project, id), request.auth))


@routers.privacy.get("/export", auth=ERASE, response=dict[str, JsonValue])
def export(request: ApiRequest, query: Query[ExportQuery]) -> StreamingHttpResponse:
    """All that is held on the subject, or on one speaker: a streamed JSON document for `memoryhub import`."""
    subject = Subject.objects.named(request.auth.project, query.subject)
    if query.speaker and not subjects_with_speaker(subject.project, query.speaker).filter(pk=subject.pk).exists():
        raise NotFound("No such speaker")
    about = f"{query.speaker} in {subject.name}" if query.speaker else subject.name
    return download(export_subject(subject, query.speaker or "", reader_of=subjects_of(request.auth)), about)


@routers.privacy.get("/export/everywhere", auth=ERASE, response=dict[str, JsonValue])
def export_everywhere(request: ApiRequest, query: Query[PersonQuery]) -> StreamingHttpResponse:
    """Under `exports`: the subject of that name, and the speaker of that name in each subject."""
    if not (holdings := holdings_of(request.auth.project, query.identifier)):
        raise NotFound("No such subject or speaker")
    return download(export_holdings(holdings), f"{holdings[0].identifier} everywhere")


@routers.privacy.get("/speakers", auth=ERASE, response=Page[SpeakerRecord])
def find_speakers(request: ApiRequest, query: Query[SpeakersQuery]) -> HttpResponse:
    """The subjects in which this identifier speaks, other than the subject of that name."""
    subjects, cursor = page_of(subjects_with_speaker(request.auth.project, query.name), query)
    counts = memory_counts(subjects, query.name)
    return reply(Page([SpeakerRecord(subject.name, query.name, counts[subject.pk]) for subject in subjects], cursor))


def _record(erasure: Erasure, caller: Caller) -> ErasureRecord:
    known = subjects_of(caller)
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
        found=erasure.found,
        still_speaks_in=[each.name for each in erasure.still_speaks_in() if known is None or each.name in known],
        expected=erasure.expected,
        counts=erasure.counts,
    )
