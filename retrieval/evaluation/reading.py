"""Reading a file of labelled conversations: JSON lines or a JSON list, plain or gzip."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from memories.errors import Invalid
from memories.files.json_chunks import BrokenJson
from memories.files.json_reader import ARRAY, JsonReader
from retrieval.evaluation.conversations import LabelledConversation, conversation_of
from retrieval.evaluation.locomo import is_locomo, locomo_conversation

MAX_FILE_BYTES = 256 * 1024 * 1024

_GZIP_MAGIC = b"\x1f\x8b"


def read_conversations(path: Path) -> list[LabelledConversation]:
    """All of the file, checked before anything is stored. `Invalid` names the line, the field and the cause."""
    conversations: dict[str, LabelledConversation] = {}
    for place, data in _records(path):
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


def _records(path: Path) -> Iterator[tuple[str, object]]:
    try:
        with path.open("rb") as opened:
            file = gzip.GzipFile(fileobj=opened) if opened.peek(2).startswith(_GZIP_MAGIC) else opened
            yield from _values(JsonReader(cast(IO[bytes], file), max_bytes=MAX_FILE_BYTES))
    except BrokenJson as error:
        raise Invalid(f"line {error.line}", error.cause) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Invalid("file", "the gzip archive is damaged or cut off") from None
    except OSError as error:
        raise Invalid("file", error.strerror or "it cannot be read") from None


def _values(reader: JsonReader) -> Iterator[tuple[str, object]]:
    """Each top-level value, or each item of one that is a list, with its place."""
    while opening := reader.peek():
        if opening == ARRAY:
            yield from ((f"item {number}", reader.value()) for number, _ in enumerate(reader.items(), 1))
        else:
            yield f"line {reader.line}", reader.value()
