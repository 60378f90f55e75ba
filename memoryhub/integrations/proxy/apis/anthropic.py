"""Anthropic's Messages API."""

import json
from collections.abc import Sequence
from contextlib import suppress

from pydantic import BaseModel

from memories.errors import Invalid
from memories.ingest.message_formats import call_of
from memoryhub.integrations.proxy.answer import Answer
from memoryhub.integrations.proxy.apis.base import Fields, ModelApi
from memoryhub.integrations.proxy.chat import Message, Prompt, blocks_of, led_by, messages_of, text_of
from memoryhub.integrations.proxy.providers import ANTHROPIC

THINKING = ("thinking", "redacted_thinking")
CHANGED_PROMPT = b"bound to a different conversation"


class _Block(BaseModel, extra="allow"):
    type: str
    text: str = ""


class _Delta(BaseModel):
    text: str = ""
    partial_json: str = ""


class _EventOrMessage(BaseModel):
    type: str = ""
    content: list[_Block] = []
    index: int = 0
    content_block: _Block | None = None
    delta: _Delta = _Delta()


class MessageAnswer(Answer):
    def _take(self, document: bytes) -> None:
        event = _EventOrMessage.model_validate_json(document)
        self.ended = event.type == "message_stop"
        for place, block in enumerate(event.content):
            self._start(place, block)
        if event.content_block:
            self._start(event.index, event.content_block)
        if event.delta.text:
            self._texts.append(event.delta.text)
        if event.index in self._calls:
            self._add_call(event.index, "", event.delta.partial_json)
            if event.type == "content_block_stop":
                self._finish_call(self._calls[event.index])

    def _start(self, place: int, block: _Block) -> None:
        if block.type == "text":
            # A citation begins a new block in the middle of a sentence.
            self._texts.append(block.text)
        elif block.type.endswith("tool_use"):
            self._texts.append("\n")
            self._add_call(place, **call_of(dict(block)))

    @staticmethod
    def _finish_call(call: dict[str, str]) -> None:
        """A streamed call opens with an empty input, and the real one follows in pieces."""
        with suppress(ValueError, RecursionError):
            streamed = json.loads(call["arguments"].removeprefix("{}"))
            call["arguments"] = json.dumps(streamed, ensure_ascii=False)


class AnthropicMessages(ModelApi):
    provider = ANTHROPIC
    path = "messages"

    def users(self, fields: Fields) -> dict[str, object]:
        metadata = fields.get("metadata")
        return {"metadata.user_id": metadata.get("user_id") if isinstance(metadata, dict) else None}

    def messages(self, fields: Fields) -> list[Message]:
        if not isinstance(fields.get("system"), str | list | None):
            raise Invalid("system", "must be a text or a list of blocks")
        return messages_of(fields)

    def with_prompt(self, fields: Fields, prompt: Prompt) -> Fields:
        system = {"system": led_by(prompt.preamble, fields.get("system"))} if prompt.preamble else {}
        return fields | system | {"messages": _after_question(prompt.messages, prompt.varying)}

    def second_try(self, fields: Fields, refusal: bytes) -> Fields | None:
        """Some models sign their thinking together with the prompt, whose memories change from call to call."""
        if CHANGED_PROMPT not in refusal or "block_binding" in (fields.get("thinking") or ()):
            return None
        messages = map(_without_thinking, fields["messages"])
        return fields | {"messages": [message for message in messages if message.get("content") != []]}

    def new_answer(self) -> Answer:
        return MessageAnswer()


def _after_question(messages: Sequence[Message], text: str) -> list[Message]:
    """Add the text to the user's last words. Behind them, it is outside any prefix that the caller marked to cache."""
    changed = list(messages)
    for place in reversed(range(len(changed) if text else 0)):
        if (message := changed[place]).get("role") == "user" and text_of(message):
            changed[place] = message | {"content": [*blocks_of(message), {"type": "text", "text": text}]}
            break
    return changed


def _without_thinking(message: Message) -> Message:
    if not isinstance(message.get("content"), list):
        return message
    return message | {"content": [block for block in blocks_of(message) if block.get("type") not in THINKING]}
