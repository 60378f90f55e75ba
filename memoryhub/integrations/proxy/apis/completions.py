"""OpenAI's Chat Completions API."""

import json
from collections.abc import Sequence

from ninja.errors import HttpError
from pydantic import AliasChoices, BaseModel, Field

from memoryhub.integrations.messages import INSTRUCTIONS
from memoryhub.integrations.proxy.answer import Answer
from memoryhub.integrations.proxy.apis.base import Fields, ModelApi
from memoryhub.integrations.proxy.chat import Message, Prompt, after_history, led_by
from memoryhub.integrations.proxy.providers import OPENAI


class _Function(BaseModel):
    name: str | None = None
    arguments: str | None = Field(None, validation_alias=AliasChoices("arguments", "input"))


class _Call(BaseModel):
    index: int | None = None
    function: _Function | None = None
    custom: _Function | None = None


class _TextPart(BaseModel):
    text: str | None = None


class _Audio(BaseModel):
    transcript: str | None = None


class _ReplyMessage(BaseModel):
    content: str | list[_TextPart] | None = None
    refusal: str | None = None
    audio: _Audio | None = None
    tool_calls: list[_Call] | None = None


class _ReplyChoice(BaseModel):
    index: int = 0
    message: _ReplyMessage | None = None
    delta: _ReplyMessage | None = None


class _ReplyCompletion(BaseModel):
    choices: list[_ReplyChoice]


class CompletionAnswer(Answer):
    """Of the first choice."""

    def _take(self, document: bytes) -> None:
        for choice in _ReplyCompletion.model_validate_json(document).choices:
            if choice.index == 0 and (message := choice.message or choice.delta):
                self._add(message)

    def _add(self, message: _ReplyMessage) -> None:
        said = [part.text for part in message.content] if isinstance(message.content, list) else [message.content]
        if message.audio and not any(said):
            said = [message.audio.transcript]
        self._texts.extend(filter(None, [*said, message.refusal]))
        for call in message.tool_calls or ():
            if function := call.function or call.custom:
                self._add_call(call.index, function.name, function.arguments)


class Completions(ModelApi):
    provider = OPENAI
    path = "chat/completions"

    def with_prompt(self, fields: Fields, prompt: Prompt) -> Fields:
        return fields | {"messages": after_history(_with_preamble(prompt.messages, prompt.preamble), prompt.varying)}

    def new_answer(self) -> Answer:
        return CompletionAnswer()

    def error_event(self, error: HttpError) -> str:
        return f"data: {json.dumps(self.provider.error_body(error.status_code, str(error)))}"


def _with_preamble(messages: Sequence[Message], preamble: str) -> list[Message]:
    """Put the preamble at the start of the system prompt, adding a system prompt if there is none."""
    if not preamble:
        return list(messages)
    first, *rest = messages
    if first.get("role") not in INSTRUCTIONS:
        return [{"role": "system", "content": preamble}, *messages]
    return [first | {"content": led_by(preamble, first.get("content"))}, *rest]
