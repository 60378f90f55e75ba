"""The one reader of JSON and JSON Lines files. It holds one record at a time, and bounds that record's size."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from typing import IO, Any

import ijson

from memories.files.json_chunks import BROKEN_STRING, MAX_STRING_BYTES, BrokenJson, Chunk, chunks, repaired

OBJECT = "start_map"
ARRAY = "start_array"

MAX_DEPTH = 100
MAX_RECORD_MEMORY = 64 * 1024 * 1024
# Roughly the bytes that Python spends on a container, and on each of its members.
CONTAINER_BYTES = 160
MEMBER_BYTES = 24
# A value that runs on for more lines than this is an indented document, and no line that was cut short.
MAX_LINES_REREAD = 8

Event = tuple[str, Any]
_ENDS = ("end_map", "end_array")


class TooLarge(BrokenJson):
    """Valid so far, but more than one record may hold."""


class JsonReader:
    """A cursor over the values of a file in UTF-8, UTF-16 or UTF-32, from where the file stands.

    With `errors="surrogateescape"`, a stray byte spoils one string and not the whole file. Such a string, like one with
    half of a surrogate pair, is read as a lone surrogate, which validation refuses.
    """

    def __init__(self, file: IO[bytes], errors: str = "strict", max_bytes: int = sys.maxsize) -> None:
        self.line = 1
        self._chunks = chunks(file, errors, max_bytes)
        self._to_reread: deque[Chunk] = deque()
        # While `lines` reads a value: the chunks of the lines after its first.
        self._later_lines: list[Chunk] | None = None
        self._first_line = self._later_bytes = self._left_open = 0
        self._peeked: Event | None
        self._events: Iterator[Event]
        self._start_after(0)

    def peek(self) -> str:
        """What comes next, such as `OBJECT` or `ARRAY`; empty at the end of the file. `line` is then its line."""
        self._peeked = self._peeked or next(self._events, None)
        return self._peeked[0] if self._peeked else ""

    def value(self) -> object:
        root: list[object] = []
        parents: list[Any] = []
        container: Any = root
        names: dict[str, str] = {}
        name, size = "", 0
        for event, value in self._rest():
            if event == "map_key":
                if value not in names:
                    size += value.__sizeof__() + MEMBER_BYTES
                name = names.setdefault(value, value)
                continue
            if event in _ENDS:
                container = parents.pop()
            else:
                opens = event in (OBJECT, ARRAY)
                if opens:
                    value = {} if event == OBJECT else []
                elif type(value) is Decimal:
                    # ijson's `use_float` option refuses long integers.
                    value = float(value)
                elif value == BROKEN_STRING:
                    value = "\ud800"
                if type(container) is list:
                    container.append(value)
                else:
                    container[name] = value
                if opens:
                    parents.append(container)
                    container = value
                    self._check_depth(len(parents))
                size += MEMBER_BYTES + (CONTAINER_BYTES if opens else value.__sizeof__())
                if size > MAX_RECORD_MEMORY:
                    self._left_open = len(parents)
                    limit = f"{MAX_RECORD_MEMORY // 2**20} MiB"
                    raise TooLarge(self.line, f"it would take more than {limit} of memory to read: split it")
            if not parents:
                return root[0]
        raise BrokenJson(self.line, "it is cut off")

    def skip(self) -> None:
        """Pass over the next value, whatever its size."""
        if next(self._rest(), ("", None))[0] in (OBJECT, ARRAY):
            self._skip_to_end(1)

    def items(self) -> Iterator[None]:
        """Stop before each item of the array that comes next. The caller reads or skips the item."""
        self._take(ARRAY, "a list")
        while self.peek() != "end_array":
            yield
        self._peeked = None

    def names(self) -> Iterator[str]:
        """Each key of the object that comes next. The caller reads or skips its value."""
        self._take(OBJECT, "an object")
        while self.peek() != "end_map":
            yield self._take("map_key", "a name")
        self._peeked = None

    def records(self) -> Iterator[object]:
        """The items of the next array. An item over the size limit is yielded as a `TooLarge` error."""
        for _ in self.items():
            try:
                yield self.value()
            except TooLarge as error:
                yield error.with_traceback(None)
                self._skip_to_end(self._left_open)

    def lines(self) -> Iterator[tuple[int, object]]:
        """Each remaining value with its first line, and a `BrokenJson` in place of a line that cannot be read."""
        while True:
            self._first_line, self._later_lines, self._later_bytes = sys.maxsize, [], 0
            try:
                if not self.peek():
                    return
                self._first_line = self.line
                yield self._first_line, self.value()
            except BrokenJson as error:
                if self._later_lines is None:
                    raise
                line = min(self._first_line, error.line)
                # The parser read on past the truncated line, so read the following lines again.
                self._to_reread.extendleft(reversed(self._later_lines))
                self._start_after(line)
                yield line, BrokenJson(line, error.cause if error.line == line else "it is cut off")

    def close(self) -> None:
        """Free the buffers now, which would otherwise wait for the garbage collector. The file stays open."""
        self._chunks = self._events = iter(())

    def _start_after(self, line: int) -> None:
        self._peeked = None
        self._events = chain.from_iterable(self._parse(line))

    def _rest(self) -> Iterator[Event]:
        peeked, self._peeked = self._peeked, None
        return chain([peeked], self._events) if peeked else self._events

    def _take(self, event: str, called: str) -> Any:
        found, value = next(self._rest(), ("", None))
        if found != event:
            raise BrokenJson(self.line, f"it is not valid JSON here (expected {called})")
        return value

    def _skip_to_end(self, depth: int) -> None:
        """Skip events until `depth` open containers have closed."""
        for event, _ in self._rest() if depth else ():
            if event in _ENDS:
                if not (depth := depth - 1):
                    return
            elif event in (OBJECT, ARRAY):
                self._check_depth(depth := depth + 1)

    def _check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise BrokenJson(self.line, "it is nested too deeply")

    def _parse(self, after_line: int) -> Iterator[list[Event]]:
        """ijson's events, a chunk at a time. Those that precede an error come before it is raised."""
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        cause, is_empty = "", True
        try:
            while not cause and (chunk := self._next_chunk()):
                if chunk.line > after_line:
                    self.line = chunk.line
                    data = repaired(chunk)
                    is_empty = is_empty and data.isspace()
                    try:
                        parser.send(data)
                    except (ijson.JSONError, ArithmeticError) as error:
                        cause = _cause(error)
                    yield events
                    events.clear()
            if not (cause or is_empty):
                try:
                    parser.close()
                except (ijson.JSONError, ArithmeticError):
                    cause = "it is cut off"
                yield events
        finally:
            with suppress(ijson.JSONError, ArithmeticError):
                parser.close()
        if cause:
            raise BrokenJson(self.line, cause)

    def _next_chunk(self) -> Chunk | None:
        chunk = self._to_reread.popleft() if self._to_reread else next(self._chunks, None)
        if chunk and self._later_lines is not None and chunk.line > self._first_line:
            self._later_lines.append(chunk)
            self._later_bytes += len(chunk.data or b"")
            if chunk.line > self._later_lines[0].line + MAX_LINES_REREAD or self._later_bytes > MAX_STRING_BYTES:
                self._later_lines = None
        return chunk


def _cause(error: Exception) -> str:
    if isinstance(error, ArithmeticError):
        return "it holds a number that is out of range"
    # The message's further lines quote the file. It comes as bytes where that quotation splits a character.
    message = error.args[0]
    first = (message.decode(errors="replace") if isinstance(message, bytes) else message).partition("\n")[0]
    return f"it is not valid JSON ({first.rpartition('error: ')[2].rstrip('. ')})"
