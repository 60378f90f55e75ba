"""The four forms in which an application says what it saw."""

import math
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue, StrictBool, StrictFloat, StrictInt, model_validator

from memories.inputs import MAX_PARTS, AnyText, Identifier, Input, Metadata, Moment, Scope, Text, storable
from memories.vocabulary import Form


class ContentPart(Input):
    """Only its text is kept; an image or a sound is passed over."""

    model_config = ConfigDict(extra="ignore")

    type: Identifier
    text: AnyText | None = None


class FunctionCall(Input):
    model_config = ConfigDict(extra="ignore")

    name: AnyText = ""
    arguments: AnyText = ""


class ToolCall(Input):
    model_config = ConfigDict(extra="ignore")

    function: FunctionCall | None = None


class MessageInput(Input):
    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    content: AnyText | list[ContentPart] | None = None
    id: Identifier | None = None
    name: Identifier | None = Field(None, description="The speaker, where it is not the subject.")

    tool_calls: list[ToolCall] | None = None
    function_call: FunctionCall | None = None
    refusal: AnyText | None = None
    # The rest of what OpenAI-compatible servers put in a message: accepted, not kept.
    tool_call_id: JsonValue = None
    audio: JsonValue = None
    parsed: JsonValue = None
    annotations: JsonValue = None
    reasoning: JsonValue = None
    reasoning_content: JsonValue = None

    @property
    def is_empty(self) -> bool:
        has_media = isinstance(self.content, list) and any(part.text is None for part in self.content)
        return not (self.text.strip() or has_media or self.audio or self.tool_calls)

    @property
    def text(self) -> str:
        said = [part.text for part in self.content] if isinstance(self.content, list) else [self.content]
        calls = [self.function_call, *(call.function for call in self.tool_calls or ())]
        return "\n".join(filter(None, [*said, self.refusal, *(f"{c.name}({c.arguments})" for c in calls if c)]))


class FactInput(Input):
    text: Text
    key: Identifier | None = Field(None, description="A slot that holds one value at a time.")
    type: Identifier | None = None
    valid_from: Moment | None = None
    valid_until: Moment | None = None

    @model_validator(mode="after")
    def _ends_after_it_begins(self) -> Self:
        if self.valid_from and self.valid_until and self.valid_until <= self.valid_from:
            raise ValueError("valid_until must come after valid_from")
        return self


def _flat(value: object) -> object:
    # Runs first, or the caller would get one complaint for each type that the value might have had.
    if isinstance(value, dict | list):
        raise ValueError("must be a string, a number, a boolean or null, since an event is flat")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("must be a finite number")
    return storable(value) if isinstance(value, str) else value


EventValue = Annotated[AnyText | StrictBool | StrictInt | StrictFloat | None, BeforeValidator(_flat)]


class ObservationInput(Input):
    """Give exactly one of `messages`, `text`, `event` and `facts`."""

    subject: Identifier
    session: Identifier | None = None
    observed_at: Moment | None = None
    scope: Scope | None = None
    metadata: Metadata | None = None

    messages: Annotated[list[MessageInput], Field(min_length=1, max_length=MAX_PARTS)] | None = None
    text: Text | None = None
    event: Annotated[dict[Identifier, EventValue], Field(min_length=1, max_length=MAX_PARTS)] | None = None
    facts: Annotated[list[FactInput], Field(min_length=1, max_length=MAX_PARTS)] | None = None

    @model_validator(mode="after")
    def _has_one_form_with_content(self) -> Self:
        if sum(getattr(self, form) is not None for form in Form) != 1:
            raise ValueError("give exactly one of messages, text, event and facts")
        if self.messages and all(message.is_empty for message in self.messages):
            raise ValueError("messages: every content is empty")
        if self.event and not any(str(value).strip() for value in self.event.values() if value is not None):
            raise ValueError("event: every field is empty")
        return self

    @property
    def form(self) -> Form:
        return next(form for form in Form if getattr(self, form) is not None)
