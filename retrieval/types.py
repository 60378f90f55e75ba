"""What goes into a recall and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Self
from uuid import UUID

from pydantic import Field, StrictBool, StrictInt, model_validator

from memories.history.records import MemoryRecord
from memories.inputs import MAX_RESULTS, Identifier, Input, Moment, Query, Scope
from memories.knowledge.attributes import Attribute
from memories.models import Subject
from memories.search.criteria import Criteria, MetadataFilter, check_period
from memories.text.script import Language
from memories.vocabulary import Kind
from retrieval.trace import Stage, Trace

MAX_SUBJECTS = 16
MAX_EXCLUDED = 1000


class Effort(StrEnum):
    FAST = "fast"
    THOROUGH = "thorough"


class RecallRequest(Input):
    subject: Identifier | Annotated[list[Identifier], Field(min_length=1, max_length=MAX_SUBJECTS)]
    query: Query
    limit: StrictInt = Field(10, ge=1, le=MAX_RESULTS)
    scope: Scope | None = None
    kinds: Annotated[list[Kind], Field(max_length=MAX_RESULTS)] | None = None
    types: Annotated[list[Identifier], Field(max_length=MAX_RESULTS)] | None = None
    metadata: MetadataFilter | None = Field(None, description="By key: a value, or comparisons. All must hold.")
    observed_after: Moment | None = Field(None, description="Only what was observed at this time or later.")
    observed_before: Moment | None = Field(None, description="Only what was observed before this time.")
    session: Identifier | None = None
    now: Moment | None = None
    as_of: Moment | None = None
    effort: Effort = Effort.FAST
    include_archived: StrictBool = False
    explain: StrictBool = False
    exclude: list[UUID] | None = Field(None, max_length=MAX_EXCLUDED, description="Memories that the caller has.")
    why_not: UUID | None = Field(None, description="A memory's id: the trace says at which stage it fell out.")

    @model_validator(mode="after")
    def _has_a_possible_period(self) -> Self:
        check_period(self.observed_after, self.observed_before)
        return self

    @property
    def criteria(self) -> Criteria:
        return Criteria(self.metadata or {}, self.observed_after, self.observed_before)

    @property
    def subjects(self) -> list[str]:
        return [self.subject] if isinstance(self.subject, str) else self.subject


class Route(StrEnum):
    RECALL = "recall"
    CONTEXT = "context"
    PROXY = "proxy"
    MEM0 = "mem0"

    @property
    def builds_block(self) -> bool:
        return self in (Route.CONTEXT, Route.PROXY)


@dataclass(frozen=True)
class RouteOptions:
    """What decides a recall's result besides its request."""

    route: Route = Route.RECALL
    # For a block: its budget, and how many of the latest facts may fill spare room.
    max_tokens: int | None = None
    profile_facts: int = 0
    split: bool = False
    language: Language | None = None
    # For a list: the only memories to search, and a minimum score above the policy's.
    within: Sequence[UUID] | None = None
    min_score: float = 0


@dataclass(frozen=True)
class ConflictingMemory:
    id: UUID
    text: str
    review_id: UUID


@dataclass(frozen=True)
class LaterStatement:
    id: UUID
    text: str
    said_at: datetime


@dataclass(frozen=True)
class Recalled(MemoryRecord):
    score: float
    # When this revision was first said.
    said_at: datetime
    disputed_by: list[ConflictingMemory]
    # What its speaker said later, where that may have replaced it.
    doubted_by: LaterStatement | None


@dataclass(frozen=True)
class StableFacts:
    """What a context block holds whatever the query. Any of them may have been ranked too."""

    # The safety and pinned facts.
    standing: Sequence[Recalled] = ()
    rules: Sequence[Recalled] = ()
    profile: Sequence[tuple[Attribute, Recalled]] = ()


@dataclass(frozen=True)
class Recall:
    recall_id: UUID
    memories: list[Recalled]
    degraded: list[Stage]
    trace: Trace = field(default_factory=Trace)
    # The subjects asked for that exist, as they were when the recall began.
    subjects: list[Subject] = field(default_factory=list)
    # Only where it was asked for.
    stable: StableFacts = field(default_factory=StableFacts)
