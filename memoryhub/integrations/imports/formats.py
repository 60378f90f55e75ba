"""Which format a record has, known by its shape, and what it holds."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from itertools import islice

from memories.errors import Invalid
from memoryhub.integrations.imports.chat import SUBJECT_FIELDS, is_message, read_chat
from memoryhub.integrations.imports.chatgpt import read_chatgpt
from memoryhub.integrations.imports.claude import read_claude
from memoryhub.integrations.imports.entries import (
    Conversation,
    Entry,
    Fields,
    Format,
    NoSubject,
    Problem,
    entries_of,
    identifier_of,
    problem,
)
from memoryhub.integrations.imports.mem0_dump import read_mem0
from memoryhub.integrations.imports.scanner import BrokenJson
from memoryhub.integrations.imports.source import Record, Source

TELLING_FIELDS = {
    "mapping": Format.CHATGPT,
    "chat_messages": Format.CLAUDE,
    "memory": Format.MEM0,
    "messages": Format.CHAT,
    "role": Format.CHAT,
}
READERS: dict[Format, Callable[[Fields], Conversation]] = {
    Format.CHATGPT: read_chatgpt,
    Format.CLAUDE: read_claude,
    Format.CHAT: read_chat,
}
RECORDS_TO_RECOGNISE = 100
UNKNOWN = "it is not a ChatGPT or Claude conversation, a list of chat messages or a mem0 memory"


def recognise(source: Source, subject: str | None) -> Format:
    """The format of the first record that has one. Refuses a file of which nothing could be imported."""
    if source.is_own_export():
        return Format.MEMORYHUB
    refusal = None
    with closing(source.records()) as records:
        for record in islice(records, RECORDS_TO_RECOGNISE):
            fields = _fields(record.value)
            if (found := _format_of(fields)) is None:
                cause = record.value if isinstance(record.value, BrokenJson) else f"{record.position}: {UNKNOWN}"
                refusal = refusal or Invalid("file", str(cause))
                continue
            try:
                _read(fields, found, subject)
            except NoSubject:
                refusal = Invalid("subject", f"this {found} file does not say whose it is, so name a subject")
                continue
            except Invalid:
                pass  # The import reports it by its position.
            return found
    raise refusal or Invalid("file", "it holds no records")


def read_record(record: Record, subject: str | None) -> list[Entry | Problem]:
    if isinstance(record.value, BrokenJson):
        return [Problem(record.position, record.value.cause)]
    fields = _fields(record.value)
    if (found := _format_of(fields)) is None:
        return [Problem(record.position, UNKNOWN)]
    try:
        items = _read(fields, found, subject)
    except Invalid as error:
        return [problem(record.position, error)]
    return [replace(item, position=", ".join(filter(None, [record.position, item.position]))) for item in items]


def _fields(value: object) -> Fields:
    if isinstance(value, list) and any(map(is_message, value)):
        return {"messages": value}
    return value if isinstance(value, dict) else {}


def _format_of(fields: Fields) -> Format | None:
    return next((found for name, found in TELLING_FIELDS.items() if name in fields), None)


def _read(fields: Fields, found: Format, subject: str | None) -> list[Entry | Problem]:
    if found == Format.MEM0:
        return [read_mem0(fields, subject)]
    if found == Format.CHAT:
        subject = subject or identifier_of(fields, *SUBJECT_FIELDS)
    return list(entries_of(READERS[found](fields), subject))
