"""Reading a file of labelled conversations: JSON lines or a JSON list, plain or gzip."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from memories.errors import Invalid
from retrieval.evaluation.conversations import Conversation, conversation_of
from retrieval.evaluation.locomo import is_locomo, locomo_conversation

MAX_FILE_BYTES = 256 * 1024 * 1024

_GZIP_MAGIC = b"\x1f\x8b"
_NOT_SPACE = re.compile(r"\S")


def read_conversations(path: Path) -> list[Conversation]:
    """All of the file, checked before anything is stored. `Invalid` names the line, the field and the cause."""
    conversations: dict[str, Conversation] = {}
    for place, data in _records(_text(path)):
        if not isinstance(data, dict):
            raise Invalid(place, "must be an object with subject, sessions and questions")
        try:
            conversation = locomo_conversation(data) if is_locomo(data) else conversation_of(data)
        except Invalid as error:
            raise Invalid(f"{place}, {error.field}", error.cause) from None
        if conversations.setdefault(conversation.subject, conversation) is not conversation:
            raise Invalid(place, f"the subject {conversation.subject!r} appears twice; put its sessions together")
    if not any(conversation.questions for conversation in conversations.values()):
        raise Invalid("file", "it holds no question to score")
    return list(conversations.values())


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = (gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file).read(
                MAX_FILE_BYTES + 1
            )
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Invalid("file", "the gzip archive is damaged or cut off") from None
    except OSError as error:
        raise Invalid("file", error.strerror or "it cannot be read") from None
    if len(data) > MAX_FILE_BYTES:
        raise Invalid("file", f"it holds more than {MAX_FILE_BYTES // 2**20} MiB; split it by subject")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise Invalid("file", f"byte {error.start} is not {error.encoding}; save the file as UTF-8") from None


def _records(text: str) -> Iterator[tuple[str, object]]:
    """Each top-level value, or each item of one that is a list, with its place."""
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise Invalid(f"line {error.lineno}, column {error.colno}", f"not JSON ({error.msg})") from None
        except (RecursionError, ValueError):
            raise Invalid(f"line {line}", "the JSON nests too deeply, or holds an absurd number") from None
        if isinstance(value, list):
            yield from ((f"item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value
