"""The format of an export. A row's fields bear the names of its model's, and each states what a file may hold."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, Field, StringConstraints, model_validator

from memories.inputs import MAX_IDENTIFIER_LENGTH, MAX_PARTS, AnyText, Identifier, Input, Metadata, Scope, storable
from memories.models import ObservationStatus
from memories.models.review import ReviewAction
from memories.vocabulary import Cue, Decision, Form, Kind, Origin, Role

FORMAT = "memoryhub-export"
VERSION = 1

Label = Annotated[str, StringConstraints(max_length=MAX_IDENTIFIER_LENGTH), AfterValidator(storable)]
# Far enough from the ends of the calendar that no offset or lifetime overflows.
Time = Annotated[AwareDatetime, Field(ge=datetime(2, 1, 1, tzinfo=UTC), le=datetime(9000, 1, 1, tzinfo=UTC))]
Count = Annotated[int, Field(ge=0, lt=2**30)]
Offset = Annotated[int, Field(gt=-24 * 3600, lt=24 * 3600)]
Digest = Annotated[str, StringConstraints(pattern=r"^([0-9a-f]{64})?$")]


class SubjectRow(Input):
    name: Identifier
    created_at: Time
    history_tokens: Annotated[int, Field(ge=0, lt=2**60)]


class PartRow(Input):
    text: AnyText
    role: Role | None = None
    message_id: Label = ""
    speaker: Label = ""
    key: Label = ""
    type: Label = ""
    valid_from: Time | None = None
    valid_until: Time | None = None
    echoed: bool = False


class ObservationRow(Input):
    id: UUID
    session: Label
    form: Form
    origin: Origin
    content: Annotated[list[PartRow], Field(max_length=MAX_PARTS)]
    scope: Scope
    metadata: Metadata
    observed_at: Time
    utc_offset: Offset
    idempotency_hash: Digest
    body_hash: Digest
    status: ObservationStatus
    retried: bool
    received_at: Time
    recallable_at: Time | None
    finished_at: Time | None
    purged_at: Time | None


class EvidenceRow(Input):
    observation_id: UUID
    part: Count
    start: Count
    end: Count
    quote: AnyText
    message_id: Label
    observed_at: Time
    episode_id: UUID | None


class RevisionRow(Input):
    id: UUID
    number: Count
    text: AnyText
    valid_from: Time
    valid_until: Time | None
    stated_change: bool
    corrects: Count | None
    said_at: Time
    position: Count
    utc_offset: Offset
    keywords: list[Label]
    meant_from: Time | None
    meant_until: Time | None
    sentiment: Annotated[float, Field(ge=-1, le=1)]
    decision: Decision
    actor: Label
    reason: AnyText
    recorded_at: Time
    evidence: list[EvidenceRow]

    @model_validator(mode="after")
    def _corrects_an_earlier_one(self) -> Self:
        if self.corrects is not None and self.corrects >= self.number:
            raise ValueError("a revision can correct only an earlier one")
        return self


class UseRow(Input):
    last_used_at: Time | None
    helpful: Count
    unhelpful: Count


class MemoryRow(Input):
    id: UUID
    kind: Kind
    type: Label
    key: Label
    speaker: Label
    role: Role | Literal[""]
    session: Label
    scope: Scope
    metadata: Metadata
    confidence: Annotated[float, Field(ge=0, le=1)]
    pinned: bool
    edited: bool
    derived: bool
    created_at: Time
    updated_at: Time
    last_seen_at: Time
    forgotten_at: Time | None
    archived_at: Time | None
    merged_into_id: UUID | None
    stale: bool
    current_revision_id: UUID
    valid_from: Time
    valid_until: Time | None
    disputed: bool
    silenced: bool
    outdated_at: Time | None
    successor_id: UUID | None
    revisions: list[RevisionRow]
    sources: list[UUID]
    use: UseRow | None

    @model_validator(mode="after")
    def _holds_its_current_revision(self) -> Self:
        if all(revision.id != self.current_revision_id for revision in self.revisions):
            raise ValueError("its current revision is not among its revisions")
        return self


class CandidateRow(Input):
    observation_id: UUID | None
    part: Count
    start: Count
    end: Count
    position: Count
    kind: Kind
    text: AnyText
    type: Label
    key: Label
    speaker: Label
    cue: Cue
    valid_from: Time | None
    valid_until: Time | None
    decision: Decision | Literal[""]
    reason: AnyText
    family_id: UUID | None
    comparisons: list[Metadata]
    entailment_passes: Annotated[int, Field(ge=0, lt=2**15)]
    created_at: Time


class ReviewRow(Input):
    id: UUID
    existing_id: UUID
    rival_id: UUID
    reason: AnyText
    created_at: Time
    action: ReviewAction | Literal[""]
    actor: Label
    resolved_at: Time | None
    effects: Metadata


class TransitionRow(Input):
    memory_id: UUID
    action: Annotated[str, StringConstraints(max_length=32), AfterValidator(storable)]
    actor: Label
    reason: AnyText
    created_at: Time


NESTED = frozenset({"revisions", "evidence", "sources", "use"})


def columns(shape: type[Input]) -> list[str]:
    return [name for name in shape.model_fields if name not in NESTED]
