"""What a reader makes of a record: observations, each with a key that a second run arrives at again."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cache

from pydantic.alias_generators import to_camel

from memories.errors import Invalid
from memories.inputs import MAX_BODY_BYTES, parse
from memories.observation_input import MessageInput, ObservationInput
from memoryhub.integrations.times import TICK, read_time

Fields = Mapping[str, object]

# A character takes up to four bytes.
MAX_PIECE_LENGTH = MAX_BODY_BYTES // 4
OPENING_MESSAGES = 2


class Format(StrEnum):
    CHATGPT = "chatgpt"
    CLAUDE = "claude"
    CHAT = "chat"
    MEM0 = "mem0"
    MEMORYHUB = "memoryhub"


class NoSubject(Invalid):
    def __init__(self) -> None:
        super().__init__("subject", "the record does not say whose it is, so name a subject for the import")


@dataclass(frozen=True)
class Entry:
    key: str
    given: ObservationInput
    position: str = ""


@dataclass(frozen=True)
class Problem:
    """Says where and why, and never quotes the file."""

    position: str
    cause: str


@dataclass(frozen=True)
class Message:
    position: str
    body: MessageInput
    time: datetime | None


@dataclass(frozen=True)
class Conversation:
    format: Format
    id: str | None
    started_at: datetime | None
    messages: list[Message | Problem]


def filled(fields: Fields, *names: str) -> Iterator[tuple[str, object]]:
    """Those of the fields that hold something, also as JavaScript spells them: `createdAt` for `created_at`."""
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


def problem(position: str, error: Exception) -> Problem:
    return Problem(position, str(error).replace("a lone surrogate", "half a character, or bytes that are not UTF-8"))


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()


def entries_of(conversation: Conversation, subject: str | None) -> Iterator[Entry | Problem]:
    """One observation a message: each keeps its own time, and a conversation that has grown adds only its new ones."""
    if subject is None:
        raise NoSubject
    messages = [item for item in conversation.messages if isinstance(item, Message) and item.body.text.strip()]
    yield from (item for item in conversation.messages if isinstance(item, Problem))

    # A conversation with no id is known by its start, and a message with none by all that led up to it.
    history = conversation.id or digest(_instant(conversation.started_at))
    session = conversation.id or f"import-{digest(history, *map(_identity, messages[:OPENING_MESSAGES]))[:16]}"
    for message, moment in zip(messages, _moments(messages, conversation.started_at), strict=True):
        history = digest(history, _identity(message))
        known_by = (conversation.id, message.body.id) if conversation.id and message.body.id else history
        for number, piece in enumerate(pieces(message.body.text)):
            given = {
                "subject": subject,
                "session": session,
                "observed_at": moment and moment + number * TICK,
                "metadata": {"imported_from": conversation.format.value},
                "messages": [message.body.model_dump(include={"role", "id", "name"}) | {"content": piece}],
            }
            yield Entry(digest(subject, known_by, number, piece), parse(ObservationInput, given), message.position)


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
    return message.body.role, message.body.name, message.body.text, _instant(message.time)


def _instant(moment: datetime | None) -> int | None:
    return int(moment.timestamp()) if moment else None


def _moments(messages: Iterable[Message], started_at: datetime | None) -> Iterator[datetime | None]:
    """A message with no time of its own, or the same as the last, comes a tick later, which keeps the order."""
    stated = started_at or next(filter(None, (message.time for message in messages)), None)
    ticks = -1
    for message in messages:
        stated, ticks = (message.time, 0) if message.time not in (None, stated) else (stated, ticks + 1)
        yield stated and stated + ticks * TICK
