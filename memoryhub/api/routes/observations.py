from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from ninja import Header, Query
from pydantic import BaseModel, Field, JsonValue

from memories.errors import NotFound
from memories.ingest.batch import BatchInput, observe_batch
from memories.ingest.observe import observe
from memories.ingest.schemas import ObservationInput
from memories.inputs import Identifier
from memories.jobs.queue import retry_jobs
from memories.models import Observation, ObservationStatus
from memories.projects.status import Backlog, backlog_of
from memories.vocabulary import Decision, Kind, Permission
from memoryhub.api import routers
from memoryhub.api.access import READ, WRITE, ApiRequest
from memoryhub.api.replies import QueryInput, reply
from memoryhub.waiting import wait_for

MAX_WAIT_SECONDS = 120
WAIT = f"Seconds to wait for it to be formed; {MAX_WAIT_SECONDS} at the most."


class WriteHeaders(BaseModel):
    idempotency_key: Identifier | None = Field(None, alias="Idempotency-Key")


class Waiting(QueryInput):
    wait: Annotated[float, Field(ge=0, description=WAIT)] = 0


class MayWait(QueryInput):
    wait: Annotated[float | None, Field(ge=0, description=WAIT)] = None


@dataclass(frozen=True)
class Accepted:
    id: UUID
    status: ObservationStatus


@dataclass(frozen=True)
class AcceptedBatch:
    items: list[Accepted]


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


@dataclass(frozen=True)
class Retried:
    jobs: int


@routers.observations.post("/observations", auth=WRITE, response={200: ObservationRecord, 202: Accepted})
def create_observation(
    request: ApiRequest, body: ObservationInput, headers: Header[WriteHeaders], query: Query[MayWait]
) -> HttpResponse:
    """Store what the application saw. Workers form memories from it.

    With `wait` it answers as the GET does, unless the key may not read or the observation is deleted.
    """
    project = request.auth.project
    observation = observe(project, body, idempotency_key=headers.idempotency_key or "")
    if query.wait is not None:
        wait_for(observation, min(query.wait, MAX_WAIT_SECONDS))
        if Permission.READ in request.auth.permissions:
            with suppress(NotFound):
                return reply(_record(Observation.objects.find(project, observation.pk)))
    return reply(_accepted(observation), 202)


@routers.observations.post("/observations/batch", auth=WRITE, response={202: AcceptedBatch})
def create_observations(request: ApiRequest, body: BatchInput, headers: Header[WriteHeaders]) -> HttpResponse:
    """Store observations of any subjects, all or none. The reply lists them in the same order."""
    QueryInput.model_validate({}, context={"request": request})  # Refuses `wait`, or any other parameter.
    observations = observe_batch(request.auth.project, body, idempotency_key=headers.idempotency_key or "")
    return reply(AcceptedBatch([_accepted(observation) for observation in observations]), 202)


@routers.observations.get("/observations/{uuid:id}", auth=READ, response=ObservationRecord)
def get_observation(request: ApiRequest, id: UUID, query: Query[Waiting]) -> HttpResponse:
    """The observation's status, and the decision on each candidate."""
    observation = Observation.objects.find(request.auth.project, id)
    wait_for(observation, min(query.wait, MAX_WAIT_SECONDS))
    return reply(_record(observation))


@routers.observations.get("/status", auth=READ, response=Backlog)
def get_status(request: ApiRequest) -> HttpResponse:
    """The project's unfinished work, and what holds it up."""
    return reply(backlog_of(request.auth.project))


@routers.observations.post("/jobs/retry", auth=WRITE, response=Retried)
def retry_now(request: ApiRequest) -> HttpResponse:
    """Try again now each job that has failed, or that waits out an outage."""
    return reply(Retried(retry_jobs(request.auth.project.jobs.all())))


def _accepted(observation: Observation) -> Accepted:
    return Accepted(observation.pk, ObservationStatus(observation.status))


def _record(observation: Observation) -> ObservationRecord:
    decided = observation.candidates.exclude(decision="").exclude(family__deleting=True).order_by("part", "start", "id")
    return ObservationRecord(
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
