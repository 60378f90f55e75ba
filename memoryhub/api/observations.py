from dataclasses import dataclass
from datetime import datetime
from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from ninja import Header, Query
from pydantic import BaseModel, Field, JsonValue

from memories.inputs import Identifier
from memories.models import Observation, ObservationStatus
from memories.observation_input import ObservationInput
from memories.observe import observe
from memories.status import Backlog, backlog_of
from memories.vocabulary import Decision, Kind
from memoryhub.api import routers
from memoryhub.api.access import READ, WRITE, ApiRequest
from memoryhub.api.replies import QueryInput, reply
from memoryhub.waiting import wait_for

MAX_WAIT_SECONDS = 120


class WriteHeaders(BaseModel):
    idempotency_key: Identifier | None = Field(None, alias="Idempotency-Key")


class Waiting(QueryInput):
    wait: Annotated[float, Field(ge=0, description="Seconds to wait for it to be formed; 120 at the most.")] = 0


@dataclass(frozen=True)
class Accepted:
    id: UUID
    status: ObservationStatus


@dataclass(frozen=True)
class CandidateRecord:
    text: str
    kind: Kind
    decision: Decision
    reason: str
    memory_id: UUID | None
    comparisons: list[JsonValue]


@dataclass(frozen=True)
class ObservationRecord(Accepted):
    subject: str
    session: str | None
    observed_at: datetime
    error: str | None
    candidates: list[CandidateRecord]


@routers.observations.post("/observations", auth=WRITE, response={202: Accepted})
def create_observation(request: ApiRequest, body: ObservationInput, headers: Header[WriteHeaders]) -> HttpResponse:
    """Store what the application saw. Workers form memories from it."""
    observation = observe(request.auth.project, body, idempotency_key=headers.idempotency_key or "")
    return reply(Accepted(observation.pk, ObservationStatus(observation.status)), 202)


@routers.observations.get("/observations/{uuid:id}", auth=READ, response=ObservationRecord)
def get_observation(request: ApiRequest, id: UUID, query: Query[Waiting]) -> HttpResponse:
    """How far it has come, and what became of each candidate."""
    observation = Observation.objects.find(request.auth.project, id)
    wait_for(observation, min(query.wait, MAX_WAIT_SECONDS))
    decided = observation.candidates.exclude(decision="").exclude(family__deleting=True).order_by("part", "start", "id")
    return reply(
        ObservationRecord(
            id=observation.pk,
            status=ObservationStatus(observation.status),
            subject=observation.subject.name,
            session=observation.session or None,
            observed_at=observation.local_time,
            error=observation.jobs.exclude(error="").values_list("error", flat=True).first(),
            candidates=[
                CandidateRecord(c.text, Kind(c.kind), Decision(c.decision), c.reason, c.family_id, c.comparisons)
                for c in decided
            ],
        )
    )


@routers.observations.get("/status", auth=READ, response=Backlog)
def get_status(request: ApiRequest) -> HttpResponse:
    """The project's unfinished work."""
    return reply(backlog_of(request.auth.project))
