"""OpenAI's Responses API."""

import json
import uuid
from typing import Any

from ninja.errors import HttpError
from pydantic import BaseModel

from memories.errors import Invalid
from memories.ingest.message_formats import call_of, is_call
from memoryhub.integrations.proxy.answer import Answer
from memoryhub.integrations.proxy.apis.base import Fields, ModelApi
from memoryhub.integrations.proxy.chat import Message, Prompt, after_history, has_history, led_by, messages_of
from memoryhub.integrations.proxy.providers import OPENAI

TEXT_EVENTS = ("response.output_text.delta", "response.refusal.delta")
LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class _Part(BaseModel):
    text: str | None = None
    refusal: str | None = None


class _Item(BaseModel, extra="allow"):
    type: str
    content: list[_Part] | None = None


class _Response(BaseModel):
    output: list[_Item] | None = None


class _EventOrResponse(_Response):
    type: str = ""
    delta: Any = None
    item: _Item | None = None
    response: _Response | None = None


class ResponseAnswer(Answer):
    def _take(self, document: bytes) -> None:
        event = _EventOrResponse.model_validate_json(document)
        self.ended = event.type in LAST_EVENTS
        if output := (event.response if self.ended and event.response else event).output:
            self._texts, self._calls = [], {}
            for item in output:
                if item.type == "message":
                    self._texts += (part.text or part.refusal or "" for part in item.content or ())
                self._finish(item)
        elif event.type in TEXT_EVENTS and isinstance(event.delta, str):
            self._texts.append(event.delta)
        elif event.type == "response.output_item.done" and event.item:
            self._finish(event.item)

    def _finish(self, item: _Item) -> None:
        if item.type == "message":
            self._texts.append("\n")
        elif is_call(item.type):
            self._add_call(None, **call_of(dict(item)))


class Responses(ModelApi):
    provider = OPENAI
    path = "responses"

    def messages(self, fields: Fields) -> list[Message]:
        if not isinstance(fields.get("instructions"), str | None):
            raise Invalid("instructions", "must be a text")
        given = fields.get("input")
        if isinstance(given, str):
            return [{"role": "user", "content": given}]
        return [] if given in (None, []) else messages_of(fields, "input")

    def thread(self, fields: Fields) -> str:
        # A conversation takes the same words again as a new message.
        return uuid.uuid4().hex if fields.get("conversation") else str(fields.get("previous_response_id") or "")

    def may_split(self, fields: Fields) -> bool:
        """The upstream carries input on to the next response, but not instructions.

        In a chain, each turn's block would pile up there, and still be read after its memories were deleted.
        """
        return not self.thread(fields) and (fields.get("store") is False or has_history(self.messages(fields)))

    def with_prompt(self, fields: Fields, prompt: Prompt) -> Fields:
        changed = dict(fields)
        if prompt.preamble:
            changed["instructions"] = led_by(prompt.preamble, fields.get("instructions"))
        if (items := after_history(prompt.messages, prompt.varying)) != self.messages(fields):
            changed["input"] = items
        return changed

    def new_answer(self) -> Answer:
        return ResponseAnswer()

    def error_event(self, error: HttpError) -> str:
        """In the shape of the API's own event, and with `error`, for which OpenAI's client raises."""
        event = {"type": "error", "message": str(error), "code": None, "param": None}
        return f"event: error\ndata: {json.dumps(event | self.provider.error_body(error.status_code, str(error)))}"
