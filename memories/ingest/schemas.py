"""The request schemas of an observation: messages, a text, an event or stated facts."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StrictBool,
    StrictFloat,
    StrictInt,
    model_validator,
)

from memories.ingest.message_formats import TOOL_RESULT, as_chat_message, as_content_part
from memories.inputs import MAX_PARTS, AnyText, Identifier, Input, Metadata, Moment, Scope, Text, storable
from memories.text.removal.encoded import without_encoded_data
from memories.text.removal.reasoning import without_reasoning
from memories.vocabulary import Form

# Content parts and tool calls, of all the messages together.
MAX_NESTED_ITEMS = 10_000
# Anthropic puts a tool's result in a user's message, where it must never pass for the user's words.
NOT_SAID = frozenset({"reasoning", "reasoning_text", "summary_text", "thinking", TOOL_RESULT})


def _presence_only(value: object) -> object:
    return True if value and isinstance(value, dict | list) else value


# Only its presence is read, so its items are never validated.
Ignored = Annotated[JsonValue, BeforeValidator(_presence_only)]
StoredText = Annotated[Text, AfterValidator(without_encoded_data)]


class ContentPart(Input):
    """Only its text is kept; an image or a sound is passed over."""

    model_config = ConfigDict(extra="ignore")

    type: Identifier
    text: AnyText | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_block(cls, block: object) -> object:
        return as_content_part(block)


class FunctionCall(Input):
    model_config = ConfigDict(extra="ignore")

    name: AnyText = ""
    arguments: AnyText = ""


class ToolCall(Input):
    model_config = ConfigDict(extra="ignore")

    function: FunctionCall | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_custom(cls, call: object) -> object:
        if isinstance(call, dict) and isinstance(custom := call.get("custom"), dict):
            return {"function": {"name": custom.get("name", ""), "arguments": custom.get("input", "")}}
        return call


class MessageInput(Input):
    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    content: AnyText | Annotated[list[ContentPart], Field(max_length=MAX_PARTS)] | None = None
    id: Identifier | None = None
    name: Identifier | None = Field(None, description="The speaker, where it is not the subject.")

    tool_calls: Annotated[list[ToolCall], Field(max_length=MAX_PARTS)] | None = None
    function_call: FunctionCall | None = None
    refusal: AnyText | None = None
    # The rest of what providers put in a message: accepted, not kept.
    type: Identifier | None = None
    status: Ignored = None
    phase: Ignored = None
    tool_call_id: Ignored = None
    audio: Ignored = None
    parsed: Ignored = None
    annotations: Ignored = None
    reasoning: Ignored = None
    reasoning_content: Ignored = None

    @model_validator(mode="before")
    @classmethod
    def _with_transcript(cls, message: object) -> object:
        if isinstance(message, dict) and isinstance(audio := message.get("audio"), dict):
            return message | {"content": message.get("content") or audio.get("transcript")}
        return message

    @property
    def is_empty(self) -> bool:
        parts = self.content if isinstance(self.content, list) else []
        has_words = any(words and words.strip() for words in [*(part.text for part in parts), self.refusal])
        has_words |= isinstance(self.content, str) and bool(self.content.strip())
        has_media = self.audio or any(part.text is None for part in parts)
        return not (has_words or has_media or self.tool_calls or self.function_call)

    @property
    def text(self) -> str:
        """What is stored: words and tool calls, without an assistant's reasoning and without encoded data."""
        if isinstance(self.content, list):
            said = "\n".join(part.text for part in self.content if part.text and part.type not in NOT_SAID)
        else:
            said = self.content or ""
        if self.role == "assistant":
            said = without_reasoning(said)
        calls = [self.function_call, *(call.function for call in self.tool_calls or ())]
        lines = [said, self.refusal, *(f"{call.name}({call.arguments})" for call in calls if call)]
        return without_encoded_data("\n".join(filter(None, lines)))


class ResponsesItem(BaseModel, extra="allow"):
    """An item of OpenAI's Responses API, such as a `function_call`, or a whole reply of Anthropic's Messages API."""

    type: str = "message"


class FactInput(Input):
    text: StoredText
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
    return without_encoded_data(storable(value)) if isinstance(value, str) else value


EventValue = Annotated[AnyText | StrictBool | StrictInt | StrictFloat | None, BeforeValidator(_flat)]


def lists_in(items: object, *fields: str) -> list[list[object]]:
    """Of a list of objects that are not yet validated: the lists that they hold in these fields."""
    given = items[:MAX_PARTS] if isinstance(items, list) else []
    held = (item.get(name) for item in given if isinstance(item, dict) for name in fields)
    return [value for value in held if isinstance(value, list)]


def nested_items(messages: object) -> int:
    return sum(map(len, lists_in(messages, "content", "tool_calls")))


def _few_nested_items(messages: object) -> object:
    """Each message's own limit would still allow a million in all."""
    if nested_items(messages) > MAX_NESTED_ITEMS:
        raise ValueError(f"must have at most {MAX_NESTED_ITEMS} content parts and tool calls in all")
    return messages


def _by_speaker(message: MessageInput) -> Iterator[MessageInput]:
    """The message, with each tool result in it as a tool's own. Nothing, for an item that says nothing."""
    parts = message.content if isinstance(message.content, list) else []
    if any(part.type == TOOL_RESULT for part in parts):
        for are_results, run in groupby(parts, lambda part: part.type == TOOL_RESULT):
            if are_results:
                yield from (MessageInput(role="tool", content=part.text) for part in run)
            else:
                yield message.model_copy(update={"content": list(run)})
    elif not (message.type and message.is_empty):
        yield message


def _with_results_apart(messages: list[MessageInput]) -> list[MessageInput]:
    apart = [one for message in messages for one in _by_speaker(message)]
    if len(apart) > MAX_PARTS:
        raise ValueError(f"must have at most {MAX_PARTS} messages and tool results in all")
    return apart


AnyMessage = Annotated[
    MessageInput, BeforeValidator(as_chat_message, json_schema_input_type=MessageInput | ResponsesItem)
]
Messages = Annotated[
    list[AnyMessage],
    Field(min_length=1, max_length=MAX_PARTS),
    BeforeValidator(_few_nested_items),
    AfterValidator(_with_results_apart),
]


class ObservationInput(Input):
    """Give exactly one of `messages`, `text`, `event` and `facts`."""

    subject: Identifier
    session: Identifier | None = None
    observed_at: Moment | None = None
    scope: Scope | None = None
    metadata: Metadata | None = None

    messages: Messages | None = None
    text: StoredText | None = None
    event: Annotated[dict[Identifier, EventValue], Field(min_length=1, max_length=MAX_PARTS)] | None = None
    facts: Annotated[list[FactInput], Field(min_length=1, max_length=MAX_PARTS)] | None = None

    @model_validator(mode="after")
    def _has_one_form_with_content(self) -> Self:
        if sum(getattr(self, form) is not None for form in Form) != 1:
            raise ValueError("give exactly one of messages, text, event and facts")
        if self.messages is not None and all(message.is_empty for message in self.messages):
            raise ValueError("messages: every content is empty")
        if self.event and not any(str(value).strip() for value in self.event.values() if value is not None):
            raise ValueError("event: every field is empty")
        return self

    @property
    def form(self) -> Form:
        return next(form for form in Form if getattr(self, form) is not None)
