"""What the client sends. An option that is not listed here is refused."""

from typing import Annotated, Any, Literal, TypeVar
from uuid import UUID

from pydantic import ConfigDict, Field, StrictBool, model_validator

from memories.errors import Invalid
from memories.inputs import MAX_PARTS, MAX_RESULTS, AnyText, Identifier, Input, Metadata, Query, Text, parse
from memoryhub.integrations.mem0.owners import ID_FIELDS, Name
from memoryhub.integrations.times import LooseEnd, LooseTime

MAX_PAGE_SIZE = 1000

Shape = TypeVar("Shape", bound=Input)


def read(shape: type[Shape], data: object) -> Shape:
    if isinstance(data, dict) and shape.model_config.get("extra") == "forbid":
        for name in sorted(data.keys() - shape.model_fields.keys()):
            raise Invalid(ascii(name)[1:-1][:100], "MemoryHub does not support this option here")
    return parse(shape, data)


class Versioned(Input):
    """Code written for older clients still passes these, and they change nothing."""

    version: Identifier | None = None
    output_format: Identifier | None = None


class Add(Versioned):
    messages: Annotated[list[dict[str, Any]], Field(min_length=1, max_length=MAX_PARTS)]
    user_id: Name | None = None
    agent_id: Name | None = None
    app_id: Name | None = None
    run_id: Name | None = None
    filters: Metadata | None = None
    metadata: Metadata | None = None
    infer: StrictBool = True
    async_mode: StrictBool = False
    timestamp: LooseTime = None
    expiration_date: LooseEnd = None

    @property
    def ids(self) -> dict[str, object]:
        """The client takes them as arguments, or inside `filters`."""
        return merged_ids(self.model_dump(include=set(ID_FIELDS), exclude_none=True), self.filters)


class Selection(Versioned):
    # As metadata, for its limits on size and depth.
    filters: Metadata | None = None
    metadata: Metadata | None = None
    categories: list[Identifier] | None = None
    fields: list[Identifier] | None = None
    latest_only: StrictBool = True

    def conditions(self) -> list[object]:
        if not self.filters:
            raise Invalid("filters", "say whose memories are meant, with user_id, agent_id, app_id or run_id")
        extra = self.model_dump(include={"metadata", "categories"})
        return [self.filters, *({name: value} for name, value in extra.items() if value)]


class Search(Selection):
    query: Query
    top_k: int | None = Field(None, ge=1, le=MAX_RESULTS)
    limit: int = Field(10, ge=1, le=MAX_RESULTS)
    threshold: float = Field(0, ge=0, le=1)
    rerank: StrictBool = False
    keyword_search: StrictBool = True
    reference_date: LooseTime = None
    show_expired: Literal[False] = False


class Listing(Selection):
    start_date: Identifier | None = None
    end_date: Identifier | None = None
    show_expired: StrictBool = False

    def conditions(self) -> list[object]:
        bounds = {"gte": self.start_date, "lte": self.end_date}
        return [*super().conditions(), *({"created_at": {test: date}} for test, date in bounds.items() if date)]


class Paging(Input):
    page: int = Field(1, ge=1, le=10**6)
    page_size: int = Field(100, ge=1, le=MAX_PAGE_SIZE)


class Update(Input):
    text: Text | None = None
    metadata: Metadata | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> "Update":
        if self.text is None and self.metadata is None:
            raise ValueError("give text or metadata")
        return self


class UpdateOne(Update):
    memory_id: UUID


class DeleteOne(Input):
    model_config = ConfigDict(extra="ignore")

    memory_id: UUID


class BatchUpdate(Input):
    memories: Annotated[list[UpdateOne], Field(min_length=1, max_length=MAX_PARTS)]


class BatchDelete(Input):
    memories: Annotated[list[DeleteOne], Field(min_length=1, max_length=MAX_PARTS)]


class Verdict(Input):
    memory_id: UUID
    feedback: Literal["POSITIVE", "NEGATIVE", "VERY_NEGATIVE"] | None = None
    feedback_reason: AnyText | None = None


def merged_ids(ids: dict[str, object], filters: object) -> dict[str, object]:
    """Ids joined with those of a filter that says nothing else. The two must agree."""
    if filters is None:
        return ids
    if not isinstance(filters, dict) or not filters:
        raise Invalid("filters", "must be an object that names user_id, agent_id, app_id or run_id")
    for name, value in filters.items():
        if name == "AND" and isinstance(value, list) and value:
            for part in value:
                ids = merged_ids(ids, part or {})
        elif name not in ID_FIELDS or value is None:
            raise Invalid("filters", "here it takes only user_id, agent_id, app_id and run_id, each with one name")
        elif ids.get(name, value) != value:
            raise Invalid(name, "is given twice, with different names")
        else:
            ids = ids | {name: value}
    return ids
