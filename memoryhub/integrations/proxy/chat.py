"""What a chat request says about memory, and the parts of its messages."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self
from urllib.parse import unquote

from pydantic import AliasChoices, Field, model_validator

from memories.errors import Invalid
from memories.inputs import MAX_RESULTS, Identifier, Input, Scope, parse
from memoryhub.api.context import MAX_CONTEXT_TOKENS
from memoryhub.integrations.calls import digits_as_text
from memoryhub.integrations.messages import INSTRUCTIONS

Message = dict[str, object]

SUBJECT = "X-MemoryHub-Subject"
SESSION = "X-MemoryHub-Session"
SCOPE = "X-MemoryHub-Scope"
HISTORY = "X-MemoryHub-History"
TOKENS = "X-MemoryHub-Max-Tokens"
PROFILE = "X-MemoryHub-Profile-Facts"

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class ChatOptions(Input):
    """Each field goes by its header's name, so that an error names the header."""

    subject: Identifier | None = Field(None, validation_alias=AliasChoices(SUBJECT, "user"))
    session: Identifier | None = Field(None, validation_alias=SESSION)
    scope: Scope | None = Field(None, validation_alias=SCOPE)
    history: Literal["keep", "replace"] = Field("keep", validation_alias=HISTORY)
    max_tokens: int | None = Field(None, ge=1, le=MAX_CONTEXT_TOKENS, validation_alias=TOKENS)
    profile_facts: int = Field(8, ge=0, le=MAX_RESULTS, validation_alias=PROFILE)

    @model_validator(mode="after")
    def _replacing_needs_a_session(self) -> Self:
        if self.history == "replace" and not (self.subject and self.session):
            raise ValueError(f"{HISTORY}: replace needs a subject and {SESSION}")
        return self


def options_of(headers: Mapping[str, str], user: object) -> ChatOptions:
    plain = (SUBJECT, SESSION, HISTORY, TOKENS, PROFILE)
    given: dict[str, object] = {name: _decoded(name, headers[name]) for name in plain if headers.get(name)}
    if SUBJECT not in given and user not in (None, ""):
        given["user"] = digits_as_text(user)
    if scope := headers.get(SCOPE, "").strip():
        given[SCOPE] = _scope(scope)
    return parse(ChatOptions, given)


def messages_of(body: Mapping[str, object]) -> list[Message]:
    messages = body.get("messages")
    if not (isinstance(messages, list) and messages and all(isinstance(message, dict) for message in messages)):
        raise Invalid("messages", "must be a list of message objects")
    return messages


def text_of(message: Message) -> str:
    content = message.get("content")
    said = [part.get("text") for part in content if isinstance(part, dict)] if isinstance(content, list) else [content]
    return "\n".join(text for text in said if isinstance(text, str)).strip()


def legible(value: Any) -> Any:
    """Without NUL and half characters. The API refuses them, but here that would silently cost a whole turn."""
    if isinstance(value, dict):
        return {name: legible(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(legible, value))
    return _UNSTORABLE.sub("\ufffd", value) if isinstance(value, str) else value


def new_messages(messages: Sequence[Message]) -> list[Message]:
    """What follows the assistant's last message. All before it was stored with an earlier call."""
    spoken = [message for message in messages if message.get("role") not in INSTRUCTIONS]
    # A closing assistant message is the start of an answer, for the model to go on with.
    while spoken and spoken[-1].get("role") == "assistant":
        spoken.pop()
    answered = [place for place, message in enumerate(spoken, 1) if message.get("role") == "assistant"]
    return spoken[max(answered, default=0) :]


def turn_start(messages: Sequence[Message]) -> int:
    """Where the user last began to speak. Any tool calls after that belong to the same turn."""
    place = max((place for place, message in enumerate(messages) if message.get("role") == "user"), default=0)
    while place and messages[place - 1].get("role") == "user":
        place -= 1
    return place


def with_preamble(messages: Sequence[Message], preamble: str) -> list[Message]:
    """At the head of the system prompt, which is added where there is none."""
    if not preamble:
        return list(messages)
    first, *rest = messages
    content = first.get("content")
    if first.get("role") not in INSTRUCTIONS:
        return [{"role": "system", "content": preamble}, *messages]
    if isinstance(content, list):
        return [first | {"content": [{"type": "text", "text": preamble}, *content]}, *rest]
    return [first | {"content": f"{preamble}\n\n{content}" if content else preamble}, *rest]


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
    """Most clients send only ASCII in a header, so other text comes percent-encoded; curl sends UTF-8 as it is."""
    try:
        return unquote(value.encode("latin-1").decode(), errors="strict")
    except UnicodeError:
        raise Invalid(name, "it must be UTF-8, percent-encoded or not") from None
