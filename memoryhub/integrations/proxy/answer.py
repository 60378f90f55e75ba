"""The assistant's message, put together from a whole reply or from its stream of events."""

import re
from abc import ABC, abstractmethod
from contextlib import suppress

from pydantic import ValidationError

_LINE = re.compile(rb"([^\r\n]*+)([\r\n]|\Z)")


class Answer(ABC):
    """Collects text and tool calls. Data that does not parse is ignored here, but still relayed."""

    def __init__(self) -> None:
        self.ended = False
        self._texts: list[str] = []
        self._calls: dict[int, dict[str, str]] = {}
        self._line = bytearray()

    @property
    def text(self) -> str:
        """The answer's text, without a leading `<think>` block."""
        text = "".join(self._texts).strip()
        return text.partition("</think>")[2].strip() if text.startswith("<think>") else text

    @property
    def message(self) -> dict[str, object]:
        calls = [{"function": call} for call in self._calls.values()]
        return {"role": "assistant", "content": self.text or None, "tool_calls": calls or None}

    def read_events(self, chunk: bytes) -> int | None:
        """If the answer ends in this chunk, returns how many of its bytes leave the last event unfinished."""
        if self.ended:
            return None
        for line in _LINE.finditer(chunk):
            self._line += line[1]
            if line[2]:
                if self._line.startswith(b"data:"):
                    self.read(bytes(self._line).removeprefix(b"data:").strip())
                self._line.clear()
                if self.ended:
                    return line.end(1)
        return None

    def read(self, document: bytes) -> None:
        """Take in a whole reply, or one event's data."""
        if document == b"[DONE]":
            self.ended = True
        else:
            with suppress(ValidationError):
                self._take(document)

    @abstractmethod
    def _take(self, document: bytes) -> None: ...

    def _add_call(self, place: int | None, name: object, arguments: object) -> None:
        """A stream gives a call in pieces, which share its place."""
        so_far = self._calls.setdefault(len(self._calls) if place is None else place, {"name": "", "arguments": ""})
        so_far["name"] += str(name or "")
        so_far["arguments"] += str(arguments or "")
