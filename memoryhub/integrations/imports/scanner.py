"""Reads a JSON file value by value, so that memory is bounded by the largest record.

The standard decoder does the parsing. ijson gives up on a whole file over half an emoji in one message, which chat
exports do hold, and its memory grows with the square of the nesting.
"""

import json
import re
from collections.abc import Iterator
from typing import TextIO

CHUNK = 256 * 1024
MAX_RECORD_LENGTH = 64 * 1024 * 1024
# An error this near the end of what was read may be a token that the next chunk completes.
LONGEST_TOKEN = 32

_SPACE = re.compile(r"[\s\ufeff]*")
# pandas writes NaN for a missing value.
_DECODER = json.JSONDecoder(parse_constant=lambda name: None)


class BrokenJson(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")
        self.line = line
        self.cause = cause


class Scanner:
    def __init__(self, text: TextIO) -> None:
        self.line = 1
        self._text = text
        self._buffer = ""
        self._at = 0

    def peek(self) -> str:
        """The next character that is not white space; empty at the end of the file."""
        while True:
            space = _SPACE.match(self._buffer, self._at)
            self._move_to(space.end() if space else self._at)
            if self._at < len(self._buffer) or not self._read():
                return self._buffer[self._at : self._at + 1]

    def value(self) -> object:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                unfinished = error.msg.startswith("Unterminated") or self._near_end(error.pos)
                if not (unfinished and self._read()):
                    raise self._broken(error) from None
            except RecursionError:
                raise BrokenJson(self.line, "it is nested too deeply") from None
            except ValueError:
                raise BrokenJson(self.line, "it holds a number with too many digits") from None
            else:
                if not (self._near_end(end) and self._read()):
                    self._move_to(end)
                    return value

    def items(self) -> Iterator[None]:
        """Stop before each item of an array, which the caller then reads."""
        return self._members("[", "]")

    def names(self) -> Iterator[object]:
        """Each key of an object. The caller reads its value."""
        for _ in self._members("{", "}"):
            key = self.value()
            self._expect(":")
            yield key

    def skip_line(self) -> None:
        while (end := self._buffer.find("\n", self._at)) < 0:
            self._at = len(self._buffer)
            if not self._read():
                return
        self._move_to(end + 1)

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _expect(self, mark: str) -> None:
        if (found := self.peek()) != mark:
            raise BrokenJson(self.line, f"it is not valid JSON (expecting '{mark}')" if found else "it is cut off")
        self._at += 1

    def _move_to(self, position: int) -> None:
        self.line += self._buffer.count("\n", self._at, position)
        self._at = position

    def _near_end(self, position: int) -> bool:
        return len(self._buffer) - position < LONGEST_TOKEN

    def _read(self) -> bool:
        """Double what is held, so that a long record is parsed only a few times."""
        held = len(self._buffer) - self._at
        if held > MAX_RECORD_LENGTH:
            raise BrokenJson(self.line, f"a record is over the limit of {MAX_RECORD_LENGTH // 2**20} MiB")
        more = self._text.read(max(CHUNK, min(held, MAX_RECORD_LENGTH - held)))
        if more:
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _broken(self, error: json.JSONDecodeError) -> BrokenJson:
        line = self.line + self._buffer.count("\n", self._at, error.pos)
        if error.msg.startswith("Unterminated") or error.pos >= len(self._buffer):
            return BrokenJson(line, "it is cut off")
        return BrokenJson(line, f"it is not valid JSON ({error.msg.removesuffix(' at').lower()})")
