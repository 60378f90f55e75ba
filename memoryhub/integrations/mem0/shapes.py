"""What the client sends. An option that is not listed here is refused."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeVar
from uuid import UUID

from pydantic import ConfigDict, Field, JsonValue, StrictBool, StrictInt, model_validator

from memories.errors import Invalid
from memories.inputs import MAX_FIELDS, MAX_PARTS, AnyText, Identifier, Input, Metadata, Query, Text, parse
from memories.policy import Policy
from memories.policy.topics import MAX_SENTENCE_LENGTH, MAX_TOPICS, Instructions
from memoryhub.integrations.mem0.owners import ID_FIELDS, Name
from memoryhub.integrations.times import LooseEnd, LooseTime, Zone, read_time

MAX_TOP_K = 1000
MAX_KEYWORDS = 32

Shape = TypeVar("Shape", bound=Input)
Message = Annotated[dict[str, Any], Field(max_length=MAX_FIELDS)]
Names = Annotated[list[Identifier], Field(max_length=MAX_PARTS)]
Descriptions = Annotated[
    dict[Identifier, Annotated[AnyText, Field(max_length=MAX_SENTENCE_LENGTH)]], Field(max_length=MAX_TOPICS)
]


def read(shape: type[Shape], data: object) -> Shape:
    if isinstance(data, dict) and shape.model_config.get("extra") == "forbid":
        for name in (name for name in data if name not in shape.model_fields):
            raise Invalid(ascii(name)[1:-1][:100], "MemoryHub does not support this option here")
    return parse(shape, data)


class Versioned(Input):
    """Accepts and ignores what mem0's tools say about themselves."""

    version: Identifier | None = None
    output_format: Identifier | None = None
    source: Identifier | None = None


class Guided(Input):
    custom_categories: Annotated[list[Descriptions | Identifier], Field(max_length=MAX_TOPICS)] | None = None
    custom_instructions: Instructions | None = None

    def guidance(self, policy: Policy) -> dict[str, JsonValue]:
        """As a patch to the policy. A topic that it has already keeps its examples, which a category lacks."""
        patch: dict[str, JsonValue] = {}
        if self.custom_instructions is not None:
            patch["instructions"] = self.custom_instructions
        if self.custom_categories is not None:
            known = {topic.name: topic.model_dump(mode="json") for topic in policy.topics}
            given = [one if isinstance(one, dict) else {one: ""} for one in self.custom_categories]
            described = {name: description for one in given for name, description in one.items()}
            if len(described) > MAX_TOPICS:
                raise Invalid("custom_categories", f"must name at most {MAX_TOPICS} categories")
            patch["topics"] = [
                known.get(name, {"name": name}) | ({"description": description} if description else {})
                for name, description in described.items()
            ]
        return patch


class ProjectUpdate(Guided):
    # The client repeats the ids of the path.
    org_id: Identifier | None = None
    project_id: Identifier | None = None


class Add(Versioned, Guided):
    messages: Annotated[list[Message], Field(min_length=1, max_length=MAX_PARTS)]
    user_id: Name | None = None
    agent_id: Name | None = None
    app_id: Name | None = None
    run_id: Name | None = None
    filters: Metadata | None = None
    metadata: Metadata | None = None
    infer: StrictBool = True
    async_mode: StrictBool = False
    timestamp: LooseTime = None
    observation_datetime: Identifier | None = None
    observation_date: Identifier | None = None
    timezone: Zone = None
    expiration_date: LooseEnd = None

    @property
    def observed_at(self) -> datetime | None:
        """On the clock of `timezone`, which decides what "yesterday" means."""
        name = "observation_datetime" if self.observation_datetime else "observation_date"
        try:
            moment = read_time(getattr(self, name), self.timezone or UTC) or self.timestamp
        except ValueError as error:
            raise Invalid(name, str(error)) from None
        return (moment or datetime.now(UTC)).astimezone(self.timezone) if self.timezone else moment

    @property
    def ids(self) -> dict[str, object]:
        """The client takes them as arguments, or inside `filters`."""
        return merged_ids(self.model_dump(include=set(ID_FIELDS), exclude_none=True), self.filters)


class EntityFilter(Versioned):
    # As metadata, for its limits on size and depth.
    filters: Metadata | None = None
    metadata: Metadata | None = None
    categories: Names | None = None
    fields: Names | None = None
    keywords: Query | None = None
    latest_only: StrictBool = True

    def conditions(self) -> list[object]:
        if not self.filters:
            raise Invalid("filters", "say whose memories are meant, with user_id, agent_id, app_id or run_id")
        extra = self.model_dump(include={"metadata", "categories"})
        if len(words := (self.keywords or "").split()) > MAX_KEYWORDS:
            raise Invalid("keywords", f"must hold at most {MAX_KEYWORDS} words")
        with_words = ({"keywords": {"icontains": word}} for word in words)
        return [self.filters, *({name: value} for name, value in extra.items() if value), *with_words]


class Search(EntityFilter):
    query: Query
    top_k: int | None = Field(None, ge=1, le=MAX_TOP_K)
    limit: int = Field(10, ge=1, le=MAX_TOP_K)
    threshold: float = Field(0, ge=0, le=1)
    rerank: StrictBool = False
    keyword_search: StrictBool = True
    reference_date: LooseTime = None
    show_expired: Literal[False] = False


class ListRequest(EntityFilter):
    start_date: Identifier | None = None
    end_date: Identifier | None = None
    show_expired: StrictBool = False
    page: StrictInt | None = None
    page_size: StrictInt | None = None

    def conditions(self) -> list[object]:
        bounds = {"gte": self.start_date, "lte": self.end_date}
        return [*super().conditions(), *({"created_at": {test: date}} for test, date in bounds.items() if date)]


class Update(Versioned):
    text: Text | None = None
    metadata: Metadata | None = None
    expiration_date: LooseEnd = None

    @property
    def sets_expiry(self) -> bool:
        """Null clears the date."""
        return "expiration_date" in self.model_fields_set

    @model_validator(mode="after")
    def _changes_something(self) -> "Update":
        if self.text is None and self.metadata is None and not self.sets_expiry:
            raise ValueError("give text, metadata or expiration_date")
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


class FeedbackRequest(Input):
    memory_id: UUID
    feedback: Literal["POSITIVE", "NEGATIVE", "VERY_NEGATIVE"] | None = None
    feedback_reason: AnyText | None = None


def merged_ids(ids: dict[str, object], filters: object) -> dict[str, object]:
    """Merge the ids with those in a filter, which may hold nothing else and must not contradict them."""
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
