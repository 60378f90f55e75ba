"""The form of the LLM's list of facts. An item that does not fit it spoils no other."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, JsonValue, model_validator
from pydantic.json_schema import SkipJsonSchema

from memories.extraction.local.labels import Change
from memories.vocabulary import HEALTH_TOPICS, About, FactType, Topic

MAX_FACTS = 200
# For a fact whose type is none of ours. On any other topic it is part of the profile.
TYPE_BY_TOPIC: dict[str, FactType] = {
    **dict.fromkeys(HEALTH_TOPICS, FactType.SAFETY),
    **dict.fromkeys([Topic.FAMILY, Topic.PET, Topic.RELATIONSHIP_STATUS], FactType.RELATIONSHIP),
    **dict.fromkeys([Topic.HOBBY, Topic.LIKE, Topic.DISLIKE, Topic.REPLY_STYLE], FactType.PREFERENCE),
    Topic.DIET: FactType.CONSTRAINT,
    Topic.GOAL: FactType.PLAN,
}


class Fact(BaseModel):
    message: int
    quote: str
    text: str
    type: FactType
    topic: Topic | str | None = None
    about: About = About.SELF
    mention: str = ""
    value: str = ""
    change: Change = Change.HOLDS
    answer: bool = False
    speaker: str = ""

    @model_validator(mode="before")
    @classmethod
    def _mended(cls, given: Any) -> Any:
        """A model that is not held to the schema writes null for what it leaves out, and a topic for the type."""
        if not isinstance(given, dict):
            return given
        fields = {name: value for name, value in given.items() if value is not None}
        if not isinstance(named := fields.get("type"), str):
            return fields
        if (named := named.lower()) in list(FactType):
            return fields | {"type": named}
        topic = str(fields.get("topic") or named)
        return fields | {"topic": topic, "type": TYPE_BY_TOPIC.get(named) or TYPE_BY_TOPIC.get(topic, FactType.PROFILE)}


class Facts(BaseModel):
    facts: list[Annotated[Fact | SkipJsonSchema[JsonValue], Field(union_mode="left_to_right")]] = Field(
        max_length=MAX_FACTS
    )
