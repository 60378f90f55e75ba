"""What goes into a recall and what comes out."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated
from uuid import UUID

from pydantic import Field, StrictBool, StrictInt

from memories.inputs import MAX_RESULTS, Identifier, Input, Moment, Query, Scope
from memories.models import Subject
from memories.records import MemoryRecord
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
    kinds: list[Kind] | None = None
    types: Annotated[list[Identifier], Field(max_length=MAX_RESULTS)] | None = None
    session: Identifier | None = None
    now: Moment | None = None
    as_of: Moment | None = None
    effort: Effort = Effort.FAST
    include_archived: StrictBool = False
    explain: StrictBool = False
    exclude: list[UUID] | None = Field(None, max_length=MAX_EXCLUDED, description="Memories that the caller has.")
    why_not: UUID | None = Field(None, description="A memory's id: the trace says at which stage it fell out.")

    @property
    def subjects(self) -> list[str]:
        return [self.subject] if isinstance(self.subject, str) else self.subject


@dataclass(frozen=True)
class Rival:
    id: UUID
    text: str
    review_id: UUID


@dataclass(frozen=True)
class Recalled(MemoryRecord):
    score: float
    disputed_by: list[Rival]


@dataclass(frozen=True)
class Recall:
    recall_id: UUID
    memories: list[Recalled]
    degraded: list[Stage]
    trace: Trace = field(default_factory=Trace)
    # The subjects asked for that exist, as they were when the recall began.
    subjects: list[Subject] = field(default_factory=list)
    # Where asked for: the safety and pinned facts in force, whatever the query. They may be in `memories` too.
    standing: list[Recalled] = field(default_factory=list)
