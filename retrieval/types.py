"""What goes into a recall and what comes out."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated
from uuid import UUID

from pydantic import Field, StrictBool, StrictInt

from memories.inputs import MAX_RESULTS, Identifier, Input, Moment, Query, Scope
from memories.records import MemoryRecord
from memories.vocabulary import Kind

MAX_SUBJECTS = 16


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
    degraded: list[str]
