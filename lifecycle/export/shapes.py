"""The schema of an export file. Each row's fields have the same names as its model's."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, Field, StringConstraints, model_validator

from memories.fingerprints import KEYED, keyed, keyed_session
from memories.inputs import MAX_IDENTIFIER_LENGTH, MAX_PARTS, AnyText, Identifier, Input, Metadata, Scope, storable
from memories.models import ObservationStatus
from memories.models.review import ReviewAction
from memories.vocabulary import About, ChatCommand, Cue, Decision, Form, Kind, Origin, Role, Topic

FORMAT = "memoryhub-export"
VERSION = 1

Label = Annotated[str, StringConstraints(max_length=MAX_IDENTIFIER_LENGTH), AfterValidator(storable)]
# Far enough from the ends of the calendar that no offset or lifetime overflows.
Time = Annotated[AwareDatetime, Field(ge=datetime(2, 1, 1, tzinfo=UTC), le=datetime(9000, 1, 1, tzinfo=UTC))]
Count = Annotated[int, Field(ge=0, lt=2**30)]
Offset = Annotated[int, Field(gt=-24 * 3600, lt=24 * 3600)]
# A file written by 0.1.0 holds plain hashes, which are keyed as they are read.
Digest = Annotated[str, StringConstraints(pattern=rf"^([0-9a-f{KEYED}][0-9a-f]{{63}})?$"), AfterValidator(keyed)]
Session = Annotated[Label, AfterValidator(keyed_session)]


class SubjectRow(Input):
    name: Identifier
    created_at: Time
    history_tokens: Annotated[int, Field(ge=0, lt=2**60)]


class PartRow(Input):
    """The fields of `memories.parts.Part`, with the limits that an untrusted file must keep."""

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
    session: Session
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
    question: AnyText = ""
    value: AnyText = ""
    side_values: Annotated[dict[Topic, AnyText], Field(max_length=len(Topic))] = {}
    value_holds: bool = True
    topic: Label = ""
    about: About | Literal[""] = ""
    ends: bool = False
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


class MentionRow(Input):
    entity_id: UUID
    description: Label
    name: Label
    relation: Annotated[str, StringConstraints(max_length=32), AfterValidator(storable)]
    about: About | Literal[""]
    retracted: bool


class MemoryRow(Input):
    id: UUID
    kind: Kind
    type: Label
    key: Label
    topic: Label = ""
    about: About | Literal[""] = ""
    entity_id: UUID | None = None
    speaker: Label
    role: Role | Literal[""]
    session: Session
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
    doubted_by_id: UUID | None = None
    stale: bool
    current_revision_id: UUID
    valid_from: Time
    valid_until: Time | None
    disputed: bool
    silenced: bool
    question_hidden: bool = False
    outdated_at: Time | None
    successor_id: UUID | None
    revisions: list[RevisionRow]
    mentions: list[MentionRow] = Field(default_factory=list)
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
    context_start: Count = 0
    context_end: Count = 0
    position: Count
    kind: Kind
    text: AnyText
    type: Label
    key: Label
    speaker: Label
    cue: Cue
    topic: Label = ""
    about: About | Literal[""] = ""
    value: AnyText = ""
    side_values: Annotated[dict[Topic, AnyText], Field(max_length=len(Topic))] = {}
    value_holds: bool = True
    mention: AnyText = ""
    question: AnyText = ""
    tentative: bool = False
    command: ChatCommand | Literal[""] = ""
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


NESTED = frozenset({"revisions", "evidence", "mentions", "sources", "use"})
OPTIONAL_LINKS = ("episode_id", "successor_id", "merged_into_id", "doubted_by_id")


def columns(shape: type[Input]) -> list[str]:
    return [name for name in shape.model_fields if name not in NESTED]
