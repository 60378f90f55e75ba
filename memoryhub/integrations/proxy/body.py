"""A request's JSON body, read in bounded memory.

A large body waits in a temporary file. Each long string in it, such as a picture, is parsed as a short stand-in, and
is copied from the file when the body goes upstream.
"""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

from django.http import HttpRequest
from ninja.errors import HttpError

from memories.inputs import MAX_BODY_BYTES
from memories.text.removal.encoded import PLACEHOLDER
from memoryhub.integrations.calls import json_object

MAX_BYTES = 64 * 2**20
# What is left of a large body once its long strings are set aside.
MAX_PARSED_BYTES = 4 * 2**20
LONG_STRING_BYTES = 2048
BLOCK_BYTES = 64 * 1024
# Of a large body's long texts, so much is read in all, and so much of one.
READ_BYTES = 2 * 2**20
READ_BYTES_OF_ONE = 2**20
LEFT_OUT = "[…]"
MEDIA_FIELDS = frozenset({"url", "image_url", "audio_url", "video_url", "data", "file_data", "encrypted_content"})

_IN_STRING = rb'(?:[^"\\]++|\\.)*+'
_REST_OF_STRING = re.compile(_IN_STRING, re.DOTALL)
_WHOLE_STRINGS = re.compile(rb'(?:[^"]++|"%s")*+' % _IN_STRING, re.DOTALL)
_STAND_IN = re.compile(rb"(<long:[0-9a-f]{32}>)")
_CUT_ESCAPE = re.compile(rb"u[0-9a-fA-F]{0,3}\Z")

Reader = Callable[[int], bytes]


@dataclass(frozen=True)
class Payload:
    """What goes upstream."""

    size: int
    blocks: Iterator[bytes]


class Body:
    """A small body, held whole."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    def fields(self) -> dict[str, Any]:
        return json_object(self._data)

    def readable(self, value: Any) -> Any:
        """A value from `fields`, with the words that its stand-ins stand for."""
        return value

    def unchanged(self) -> Payload:
        return Payload(len(self._data), iter([self._data]))

    def changed_to(self, fields: Mapping[str, object]) -> Payload:
        data = _encoded(fields)
        return Payload(len(data), iter([data]))


class LargeBody(Body):
    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._size = file, size
        self._long_strings: dict[bytes, range] = {}

    def fields(self) -> dict[str, Any]:
        kept, position = bytearray(), 0
        while window := self._read(position, LONG_STRING_BYTES):
            if length := _matched(_WHOLE_STRINGS, window):
                kept += window[:length]
                position += length
            else:
                stand_in, position = self._set_aside(position + 1)
                kept += b'"%s"' % stand_in
            if len(kept) > MAX_PARSED_BYTES:
                limit = f"{MAX_PARSED_BYTES >> 20} MiB"
                raise HttpError(413, f"Without its pictures and other long strings, the body is still over {limit}")
        return json_object(bytes(kept))

    def readable(self, value: Any) -> Any:
        """The last texts are read first, and one that is too long loses its middle. Media are not read."""
        allowance = READ_BYTES

        def read(item: Any, field: str = "") -> Any:
            nonlocal allowance
            if isinstance(item, dict):
                return {name: read(inner, name) for name, inner in item.items()}
            if isinstance(item, list):
                return [read(inner, field) for inner in reversed(item)][::-1]
            if not (isinstance(item, str) and (place := self._long_strings.get(item.encode(errors="replace")))):
                return item
            if field in MEDIA_FIELDS:
                return PLACEHOLDER
            length = min(len(place), allowance, READ_BYTES_OF_ONE)
            allowance -= length
            return self._text(place, length)

        try:
            return read(value)
        except RecursionError as error:
            raise HttpError(400, "The body is nested too deeply") from error

    def unchanged(self) -> Payload:
        return Payload(self._size, self._blocks(range(self._size)))

    def changed_to(self, fields: Mapping[str, object]) -> Payload:
        pieces = [self._long_strings.get(piece, piece) for piece in _STAND_IN.split(_encoded(fields))]
        blocks = (self._blocks(piece) if isinstance(piece, range) else [piece] for piece in pieces)
        return Payload(sum(map(len, pieces)), chain.from_iterable(blocks))

    def _set_aside(self, start: int) -> tuple[bytes, int]:
        """The stand-in for the string that starts here, and the position after it. Equal strings get the same one."""
        digest, end = hashlib.sha256(), start
        while length := _matched(_REST_OF_STRING, block := self._read(end, BLOCK_BYTES // 4)):
            digest.update(block[:length])
            end += length
        if not block.startswith(b'"'):
            raise HttpError(400, "The body is not valid JSON: it ends inside a string")
        stand_in = b"<long:%s>" % digest.hexdigest()[:32].encode()
        self._long_strings[stand_in] = range(start, end)
        return stand_in, end + 1

    def _text(self, place: range, length: int) -> str:
        if length == len(place):
            return _decoded(self._read(place.start, length))
        head, tail = self._read(place.start, length // 2), self._read(place.stop - length // 2, length // 2)
        ends = _CUT_ESCAPE.sub(b"", head).rstrip(b"\\"), tail.lstrip(b'\\"')
        return f" {LEFT_OUT} ".join(map(_decoded, ends)).strip()

    def _blocks(self, place: range) -> Iterator[bytes]:
        return (self._read(start, min(BLOCK_BYTES, place.stop - start)) for start in place[::BLOCK_BYTES])

    def _read(self, start: int, length: int) -> bytes:
        return os.pread(self._file.fileno(), length, start)


@contextmanager
def read_body(request: HttpRequest) -> Iterator[Body]:
    too_large = HttpError(413, f"The body is over the limit of {MAX_BYTES >> 20} MiB")
    if int(request.META.get("CONTENT_LENGTH") or 0) > MAX_BYTES:
        raise too_large
    # Django reads a body in chunks as empty.
    read: Reader = request.META["wsgi.input"].read if "HTTP_TRANSFER_ENCODING" in request.META else request.read
    if len(block := read(MAX_BODY_BYTES + 1)) <= MAX_BODY_BYTES:
        yield Body(block)
        return
    with tempfile.TemporaryFile() as file:
        while block:
            if file.tell() + len(block) > MAX_BYTES:
                raise too_large
            file.write(block)
            block = read(BLOCK_BYTES)
        file.flush()
        yield LargeBody(file, file.tell())


def _matched(pattern: re.Pattern[bytes], data: bytes) -> int:
    return found.end() if (found := pattern.match(data)) else 0


def _encoded(fields: Mapping[str, object]) -> bytes:
    """Without escapes, which would double a Chinese text, except for half a character."""
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def _decoded(inside: bytes) -> str:
    try:
        return str(json.loads(f'"{inside.decode(errors="ignore")}"'))
    except ValueError as error:
        raise HttpError(400, "The body is not valid JSON") from error
