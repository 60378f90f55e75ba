"""Converting records to observations, each with a stable key that makes a second import skip it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cache
from typing import TypeVar

from pydantic.alias_generators import to_camel

from memories.errors import Invalid
from memories.ingest.schemas import MessageInput, ObservationInput
from memories.inputs import MAX_BODY_BYTES, parse
from memoryhub.integrations.times import TICK, read_time

Fields = Mapping[str, object]
Item = TypeVar("Item")

# A character takes up to four bytes.
MAX_PIECE_LENGTH = MAX_BODY_BYTES // 4
OPENING_MESSAGES = 2
MAX_MESSAGES = 25_000


class Format(StrEnum):
    CHATGPT = "chatgpt"
    CLAUDE = "claude"
    CHAT = "chat"
    MEM0 = "mem0"
    MEMORYHUB = "memoryhub"


# The first of these fields that a record has decides, so a format's own field goes before the general ones.
FORMAT_BY_FIELD = {
    "mapping": Format.CHATGPT,
    "chat_messages": Format.CLAUDE,
    **dict.fromkeys(("conversations_memory", "project_memories", "memory_files"), Format.CLAUDE),
    "memory": Format.MEM0,
    "messages": Format.CHAT,
    "role": Format.CHAT,
}


class NoSubject(Invalid):
    def __init__(self) -> None:
        super().__init__("subject", "the record does not say whose it is, so name a subject for the import")


@dataclass(frozen=True)
class ImportEntry:
    key: str
    given: ObservationInput
    position: str = ""


@dataclass(frozen=True)
class Problem:
    """The position and cause of a skipped record. It never quotes the file."""

    position: str
    cause: str


@dataclass(frozen=True, slots=True)
class Message:
    position: str
    role: str
    id: str | None
    name: str | None
    text: str
    time: datetime | None


@dataclass(frozen=True)
class Conversation:
    format: Format
    id: str | None
    started_at: datetime | None
    messages: list[Message | Problem]
    # Applied to a text once its key is made. So a change in it does not make a stored or deleted message look new.
    as_shown: Callable[[str], str] = str


def filled(fields: Fields, *names: str) -> Iterator[tuple[str, object]]:
    """Yield the named fields that are not empty, also accepting camel case: `createdAt` for `created_at`."""
    for name in names:
        for spelling in _spellings(name):
            if fields.get(spelling) not in (None, ""):
                yield spelling, fields[spelling]


def identifier_of(fields: Fields, *names: str) -> str | None:
    for name, value in filled(fields, *names):
        # pandas turns a column of whole numbers into floats where one is missing. Past 2**53 that loses digits.
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            return str(int(value))
        if type(value) not in (str, int):
            raise Invalid(name, "must be text or a whole number")
        return str(value)
    return None


def time_of(fields: Fields, *names: str, read: Callable[[object], datetime | None] = read_time) -> datetime | None:
    for name, value in filled(fields, *names):
        try:
            if moment := read(value):
                return moment
        except ValueError as error:
            raise Invalid(name, str(error)) from None
    return None


def fields_of(value: object, name: str) -> Fields:
    if not isinstance(value, dict):
        raise Invalid(name, "must be an object")
    return value


def list_of(value: object, name: str) -> list[object]:
    if not isinstance(value, list | None):
        raise Invalid(name, "must be a list")
    return value or []


def within_limit(messages: list[Item], name: str) -> list[Item]:
    if len(messages) > MAX_MESSAGES:
        raise Invalid(name, f"a conversation may have {MAX_MESSAGES:,} messages: split it into several")
    return messages


def message_of(position: str, body: Fields, time: datetime | None) -> Message:
    """Validate a message as the API would, and keep only its text, to save memory."""
    given = parse(MessageInput, body)
    return Message(position, given.role, given.id, given.name, given.text, time)


def problem(position: str, error: Exception) -> Problem:
    return Problem(position, str(error).replace("a lone surrogate", "half a character, or bytes that are not UTF-8"))


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()


def entries_of(conversation: Conversation, subject: str | None) -> Iterator[ImportEntry | Problem]:
    """Yield one observation per message, so that each keeps its time and a later import adds only new ones."""
    if subject is None:
        raise NoSubject
    messages = [item for item in conversation.messages if isinstance(item, Message) and item.text.strip()]
    yield from (item for item in conversation.messages if isinstance(item, Problem))

    # A conversation with no id is known by its start, and a message with none by all that led up to it.
    history = conversation.id or digest(_instant(conversation.started_at))
    session = conversation.id or f"import-{digest(history, *map(_identity, messages[:OPENING_MESSAGES]))[:16]}"
    for message, moment in zip(messages, _moments(messages, conversation.started_at), strict=True):
        history = digest(history, _identity(message))
        known_by = (conversation.id, message.id) if conversation.id and message.id else history
        for number, piece in enumerate(pieces(message.text)):
            if not (text := conversation.as_shown(piece)).strip():
                continue
            given = {
                "subject": subject,
                "session": session,
                "observed_at": moment and moment + number * TICK,
                "metadata": {"imported_from": conversation.format.value},
                "messages": [{"role": message.role, "id": message.id, "name": message.name, "content": text}],
            }
            yield ImportEntry(
                digest(subject, known_by, number, piece), parse(ObservationInput, given), message.position
            )


def pieces(text: str) -> Iterator[str]:
    """A text too long for one observation, cut at a line's or a word's end where there is one."""
    start = 0
    while start < len(text):
        end = start + MAX_PIECE_LENGTH
        if end < len(text):
            cuts = (text.rfind(mark, start + MAX_PIECE_LENGTH // 2, end) + 1 for mark in ("\n", "。", " "))
            end = next(filter(None, cuts), end)
        if text[start:end].strip():
            yield text[start:end]
        start = end


@cache
def _spellings(name: str) -> tuple[str, ...]:
    return (name, to_camel(name)) if "_" in name else (name,)


def _identity(message: Message) -> tuple[object, ...]:
    return message.role, message.name, message.text, _instant(message.time)


def _instant(moment: datetime | None) -> int | None:
    return int(moment.timestamp()) if moment else None


def _moments(messages: Iterable[Message], started_at: datetime | None) -> Iterator[datetime | None]:
    """Yield each message's time. A missing or repeated time is advanced by a microsecond to keep the order."""
    stated = started_at or next(filter(None, (message.time for message in messages)), None)
    ticks = -1
    for message in messages:
        stated, ticks = (message.time, 0) if message.time not in (None, stated) else (stated, ticks + 1)
        yield stated and stated + ticks * TICK
