"""Turns a file's bytes into short runs of whole JSON tokens that are safe to give to ijson.

ijson reports no line numbers, and takes quadratic time over a string that arrives in many blocks. Its C parser also
refuses NaN, misreads half of a surrogate pair, and crashes the process on an integer that Python finds too long.
"""

import codecs
import io
import json
import re
import sys
from collections.abc import Iterator
from typing import IO, NamedTuple

from memories.errors import Invalid

BLOCK_BYTES = 64 * 1024
MAX_STRING_BYTES = 8 * 1024 * 1024
MAX_DIGITS = sys.get_int_max_str_digits() or sys.int_info.default_max_str_digits
# Stands in for a string that holds half a character. Unicode sets this code point aside for a program's own use.
BROKEN_STRING = "\ufdd0"

_STRING = rb'"(?:[^"\\\n]++|\\.?)*+(?:"|(?=\n))'
_CHUNK = re.compile(rb'(?:%s|[][{},: \t]{1,32}+|[^][{},: \t\n"]++(?!\Z)){0,1024}+(?:\n\s*+)?' % _STRING)
# Searching for these is many times faster than the patterns below. The last three may begin half a character.
_REPAIR_MARKERS = (b"NaN", b"Infinity", codecs.BOM_UTF8, rb"\ud", rb"\uD", b"\xed")
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_REPAIRABLE = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|NaN|-?Infinity|\xef\xbb\xbf|\d{20,}')
_WHOLE_CHARACTERS = re.compile(
    rb"(?:[^\\\xed]++|\xed[\x80-\x9f]|\\ud[89ab]..\\ud[c-f]|\\(?!ud[89a-f]).)*+", re.IGNORECASE
)


class BrokenJson(Exception):
    """Says where and why, and never quotes the file."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")
        self.line = line
        self.cause = cause


class Chunk(NamedTuple):
    """Some or all of one line, in UTF-8. `data` is None in place of a string that is over the limit."""

    line: int
    data: bytes | None


def chunks(file: IO[bytes], errors: str, max_bytes: int) -> Iterator[Chunk]:
    line, buffer, start = 1, bytearray(), 0
    wanted = 0
    for block in _utf8_blocks(file, errors, max_bytes):
        buffer += block
        # An unfinished string is looked at again only once it has doubled.
        if block and len(buffer) < wanted:
            continue
        while (found := _CHUNK.match(buffer, start)) and found.end() > start:
            data, start = bytes(found[0]), found.end()
            yield Chunk(line, data)
            line += data.count(b"\n")
        buffer, start = buffer[start:], 0
        if len(buffer) > MAX_STRING_BYTES:
            buffer.clear()
            yield Chunk(line, None)
        wanted = min(2 * len(buffer), MAX_STRING_BYTES)
    if buffer:
        yield Chunk(line, bytes(buffer))


def repaired(chunk: Chunk) -> bytes:
    """The chunk with NaN and Infinity as null, broken strings as `BROKEN_STRING`, and no byte order marks."""

    def repair(found: re.Match[bytes]) -> bytes:
        token = found[0]
        if token.startswith(b'"'):
            is_broken = token.endswith(b'"') and not _WHOLE_CHARACTERS.fullmatch(token)
            return f'"{BROKEN_STRING}"'.encode() if is_broken else token
        if not token.isdigit():
            return b" " if token == codecs.BOM_UTF8 else b"null"
        if len(token) > MAX_DIGITS:
            raise BrokenJson(chunk.line, "it holds a number with too many digits")
        return token

    if chunk.data is None:
        raise BrokenJson(chunk.line, f"it holds a text that is over the limit of {MAX_STRING_BYTES // 2**20} MiB")
    data = chunk.data
    has_long_number = len(data) > MAX_DIGITS and b"0" * MAX_DIGITS in data.translate(_DIGITS_AS_ZEROS)
    return _REPAIRABLE.sub(repair, data) if has_long_number or any(map(data.__contains__, _REPAIR_MARKERS)) else data


def _utf8_blocks(file: IO[bytes], errors: str, max_bytes: int) -> Iterator[bytes]:
    """The file as blocks of UTF-8, with line endings normalised. The last block is empty."""
    block = file.read(max(BLOCK_BYTES, len(codecs.BOM_UTF32)))
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(json.detect_encoding(block))(errors), True)
    size = 0
    while block:
        if (size := size + len(block)) > max_bytes:
            raise Invalid("file", f"it holds more than {max_bytes // 2**20} MiB: split it")
        following = file.read(BLOCK_BYTES)
        try:
            text = decoder.decode(block, final=not following)
        except UnicodeDecodeError as error:
            cause = f"it is not valid JSON, since some bytes are not {error.encoding.upper()}: save the file as UTF-8"
            raise Invalid("file", cause) from None
        yield text.encode(errors="surrogatepass")
        block = following
    yield b""
