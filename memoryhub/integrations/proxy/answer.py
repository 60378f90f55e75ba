"""The assistant's message, put together from a completion or from its stream of deltas."""

import re

from pydantic import BaseModel, ValidationError

_LINE_END = re.compile(rb"[\r\n]")


class _Function(BaseModel):
    name: str | None = None
    arguments: str | None = None


class _Call(BaseModel):
    index: int | None = None
    function: _Function | None = None


class _TextPart(BaseModel):
    text: str | None = None


class _Message(BaseModel):
    content: str | list[_TextPart] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    index: int = 0
    message: _Message | None = None
    delta: _Message | None = None


class _Completion(BaseModel):
    choices: list[_Choice]


class Answer:
    """Of the first choice. What does not parse is passed over: the caller gets it all the same."""

    def __init__(self) -> None:
        self.ended = False
        self._texts: list[str] = []
        self._calls: dict[int, dict[str, str]] = {}
        self._unfinished_line = b""

    @property
    def text(self) -> str:
        """Without the reasoning that local models put first."""
        text = "".join(self._texts).strip()
        return text.partition("</think>")[2].strip() if text.startswith("<think>") else text

    @property
    def message(self) -> dict[str, object]:
        calls = [{"function": call} for call in self._calls.values()]
        return {"role": "assistant", "content": self.text or None, "tool_calls": calls or None}

    def read_events(self, chunk: bytes) -> None:
        *lines, self._unfinished_line = _LINE_END.split(self._unfinished_line + chunk)
        for data in (line.removeprefix(b"data:").strip() for line in lines if line.startswith(b"data:")):
            if data == b"[DONE]":
                self.ended = True
            else:
                self.read_completion(data)

    def read_completion(self, document: bytes) -> None:
        try:
            choices = _Completion.model_validate_json(document).choices
        except ValidationError:
            return
        for choice in choices:
            if choice.index == 0 and (message := choice.message or choice.delta):
                self._add(message)

    def _add(self, message: _Message) -> None:
        said = [part.text for part in message.content] if isinstance(message.content, list) else [message.content]
        self._texts.extend(filter(None, [*said, message.refusal]))
        for call in message.tool_calls or ():
            place = len(self._calls) if call.index is None else call.index
            so_far = self._calls.setdefault(place, {"name": "", "arguments": ""})
            if call.function:
                so_far["name"] += call.function.name or ""
                so_far["arguments"] += call.function.arguments or ""
