"""Reading a request's memory options, and its messages in any of the APIs' forms."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self
from urllib.parse import unquote

from pydantic import AliasChoices, Field, model_validator

from memories.errors import Invalid
from memories.ingest.message_formats import TOOL_RESULT, is_call
from memories.inputs import MAX_RESULTS, Identifier, Input, Scope, parse
from memoryhub.api.routes.context import MAX_CONTEXT_TOKENS
from memoryhub.integrations.calls import digits_as_text
from memoryhub.integrations.messages import INSTRUCTIONS

Message = dict[str, object]

SUBJECT = "X-MemoryHub-Subject"
SESSION = "X-MemoryHub-Session"
SCOPE = "X-MemoryHub-Scope"
HISTORY = "X-MemoryHub-History"
TOKENS = "X-MemoryHub-Max-Tokens"
PROFILE = "X-MemoryHub-Profile-Facts"
PLACEMENT = "X-MemoryHub-Placement"

MAX_MESSAGES = 10_000
# Besides messages and calls, the Responses items that a model made.
MODELS_ITEMS = ("reasoning", "item_reference", "compaction", "mcp_list_tools", "mcp_approval_request")

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Prompt:
    """What goes upstream: the messages, the text for the head of the system prompt, and that for the latest turn."""

    messages: list[Message]
    preamble: str
    varying: str


class ChatOptions(Input):
    """Each field goes by its header's name, so that an error names the header."""

    subject: Identifier | None = Field(
        None, validation_alias=AliasChoices(SUBJECT, "user", "safety_identifier", "metadata.user_id")
    )
    session: Identifier | None = Field(None, validation_alias=SESSION)
    scope: Scope | None = Field(None, validation_alias=SCOPE)
    history: Literal["keep", "replace"] = Field("keep", validation_alias=HISTORY)
    max_tokens: int | None = Field(None, ge=1, le=MAX_CONTEXT_TOKENS, validation_alias=TOKENS)
    profile_facts: int = Field(8, ge=0, le=MAX_RESULTS, validation_alias=PROFILE)
    placement: Literal["split", "system"] = Field("split", validation_alias=PLACEMENT)

    @model_validator(mode="after")
    def _replacing_needs_a_session(self) -> Self:
        if self.history == "replace" and not (self.subject and self.session):
            raise ValueError(f"{HISTORY}: replace needs a subject and {SESSION}")
        return self


def options_of(headers: Mapping[str, str], users: Mapping[str, object]) -> ChatOptions:
    plain = (SUBJECT, SESSION, HISTORY, TOKENS, PROFILE, PLACEMENT)
    given: dict[str, object] = {name: _decoded(name, headers[name]) for name in plain if headers.get(name)}
    if SUBJECT not in given and (field := next((name for name in users if users[name] not in (None, "")), None)):
        given[field] = digits_as_text(users[field])
    if scope := headers.get(SCOPE, "").strip():
        given[SCOPE] = _scope(scope)
    return parse(ChatOptions, given)


def messages_of(body: Mapping[str, object], field: str = "messages") -> list[Message]:
    messages = body.get(field)
    if isinstance(messages, list) and len(messages) > MAX_MESSAGES:
        raise Invalid(field, f"must not have more than {MAX_MESSAGES:,} items")
    if not (isinstance(messages, list) and messages and all(isinstance(message, dict) for message in messages)):
        raise Invalid(field, "must be a list of message objects")
    return messages


def blocks_of(message: Message) -> list[dict[str, Any]]:
    content = message.get("content")
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return [{"type": "text", "text": content}]


def role_of(message: Message) -> object:
    """A Responses item may have no role, and Anthropic gives a tool's result as the user's."""
    if role := message.get("role"):
        has_result = role == "user" and any(block.get("type") == TOOL_RESULT for block in blocks_of(message))
        return "tool" if has_result else role
    kind = str(message.get("type") or "item_reference")
    if kind.endswith(("_output", "_response")):
        return "tool"
    return "assistant" if is_call(kind) or kind in MODELS_ITEMS else "developer"


def has_history(messages: Sequence[Message]) -> bool:
    return any(role_of(message) == "assistant" for message in messages)


def text_of(message: Message) -> str:
    said = (block.get("text") for block in blocks_of(message))
    return "\n".join(text for text in said if isinstance(text, str)).strip()


def storable_json(value: Any) -> Any:
    """Replace NUL and lone surrogates, which would otherwise make the whole turn fail validation."""
    if isinstance(value, dict):
        return {name: storable_json(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(storable_json, value))
    return _UNSTORABLE.sub("\ufffd", value) if isinstance(value, str) else value


def new_messages(messages: Sequence[Message]) -> list[Message]:
    """What follows the assistant's last message. All before it was stored with an earlier call."""
    spoken = [message for message in messages if role_of(message) not in INSTRUCTIONS]
    # A closing assistant message is the start of an answer, for the model to go on with.
    while spoken and role_of(spoken[-1]) == "assistant":
        spoken.pop()
    answered = [place for place, message in enumerate(spoken, 1) if role_of(message) == "assistant"]
    return spoken[max(answered, default=0) :]


def turn_start(messages: Sequence[Message]) -> int:
    """The index of the first message in the user's latest turn. Later tool calls belong to the same turn."""
    place = max((place for place, message in enumerate(messages) if role_of(message) == "user"), default=0)
    while place and role_of(messages[place - 1]) == "user":
        place -= 1
    return place


def led_by(preamble: str, content: object) -> object:
    """A system prompt, be it a text, a list of blocks or nothing, with the preamble at its start."""
    if isinstance(content, list):
        return [{"type": "text", "text": preamble}, *content]
    return f"{preamble}\n\n{content}" if content else preamble


def after_history(messages: Sequence[Message], text: str) -> list[Message]:
    """Put the text in a message of its own before the user's latest turn, so that all before it can be cached."""
    if not text:
        return list(messages)
    place, role = turn_start(messages), messages[0].get("role")
    return [*messages[:place], {"role": role if role in INSTRUCTIONS else "system", "content": text}, *messages[place:]]


def _scope(header: str) -> object:
    if unquote(header).startswith("{"):
        try:
            return json.loads(header.encode("latin-1") if header.startswith("{") else _decoded(SCOPE, header))
        except (ValueError, RecursionError):
            raise Invalid(SCOPE, "it is not valid JSON") from None
    pairs = [pair.partition("=") for pair in header.split(",")]
    if not all(equals for _, equals, _ in pairs):
        raise Invalid(SCOPE, "write it as key=value,key=value or as a JSON object")
    return {_decoded(SCOPE, key.strip()): _decoded(SCOPE, value.strip()) for key, _, value in pairs}


def _decoded(name: str, value: str) -> str:
    """Decode a header's value as UTF-8, whether or not it is percent-encoded."""
    try:
        return unquote(value.encode("latin-1"), errors="strict")
    except UnicodeError:
        raise Invalid(name, "it must be UTF-8, percent-encoded or not") from None
