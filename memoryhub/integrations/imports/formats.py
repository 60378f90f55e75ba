"""Detecting a record's format from its fields, and passing the record to that format's reader."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace

from memories.errors import Invalid
from memories.files.json_chunks import BrokenJson
from memoryhub.integrations.imports.entries import (
    FORMAT_BY_FIELD,
    Conversation,
    Fields,
    Format,
    ImportEntry,
    NoSubject,
    Problem,
    entries_of,
    identifier_of,
    problem,
)
from memoryhub.integrations.imports.manifest import ONLY_LINKS, listed_parts
from memoryhub.integrations.imports.readers.chat import SUBJECT_FIELDS, is_chat, is_message, read_chat
from memoryhub.integrations.imports.readers.chatgpt import is_chatgpt, read_chatgpt
from memoryhub.integrations.imports.readers.claude import is_claude, read_claude
from memoryhub.integrations.imports.readers.mem0_dump import is_mem0, read_mem0
from memoryhub.integrations.imports.source import OPENING_BYTES, ImportFile, Record

READERS: dict[Format, Callable[[Fields], Conversation]] = {
    Format.CHATGPT: read_chatgpt,
    Format.CLAUDE: read_claude,
    Format.CHAT: read_chat,
}
# Whether a record that has the format's field also has its shape.
SHAPES: dict[Format, Callable[[Fields], bool]] = {
    Format.CHATGPT: is_chatgpt,
    Format.CLAUDE: is_claude,
    Format.CHAT: is_chat,
    Format.MEM0: is_mem0,
}
RECORDS_TO_RECOGNISE = 100
UNKNOWN = "it is not a ChatGPT or Claude conversation, a list of chat messages or a mem0 memory"
CHOOSE = "Choose a ChatGPT or Claude export, chat messages with a role and content, a mem0 dump or a MemoryHub export."
NOT_JSON = f"This is not a JSON file, nor a zip of one. {CHOOSE}"
OTHER_JSON = f"This file is JSON, but not of a kind that can be imported. {CHOOSE}"
NOTHING = "This file holds no messages and no memories."


def recognise(source: ImportFile, subject: str | None) -> Format:
    """The format of the first record that can be imported. Refuses a file that has none, as far as its start shows."""
    if source.is_own_export():
        return Format.MEMORYHUB
    known = fault = broken = None
    has_records = False
    with closing(source.records()) as records:
        for number, record in enumerate(records, 1):
            fields = _fields(record.value)
            if isinstance(record.value, BrokenJson):
                broken = broken or Invalid("file", f"{record.position}: {record.value.cause}")
            elif listed_parts(fields) is not None:
                fault = fault or Invalid("file", ONLY_LINKS)
            elif (found := _format_of(fields)) is None or not SHAPES[found](fields):
                has_records = True
            else:
                try:
                    for item in _read(fields, found, subject):
                        if isinstance(item, ImportEntry):
                            return found
                        fault = fault or Invalid("file", f"{_within(record, item)}: {item.cause}")
                    known = found
                except NoSubject:
                    fault = Invalid("subject", "This file does not say whose it is, so name a subject.")
                except Invalid as error:
                    known, fault = found, fault or Invalid("file", f"{record.position}: {problem('', error).cause}")
            if number == RECORDS_TO_RECOGNISE or record.bytes_read > OPENING_BYTES:
                if known and not (fault and fault.field == "subject") and next(records, None):
                    return known
                break
    if (broken or has_records) and not (known or fault or source.opens_as_json()):
        raise Invalid("file", NOT_JSON)
    raise fault or broken or Invalid("file", OTHER_JSON if has_records and not known else NOTHING)


def read_record(record: Record, subject: str | None) -> list[ImportEntry | Problem]:
    if isinstance(record.value, BrokenJson):
        return [Problem(record.position, record.value.cause)]
    fields = _fields(record.value)
    if (found := _format_of(fields)) is None or (found == Format.MEM0 and not is_mem0(fields)):
        return [Problem(record.position, UNKNOWN)]
    try:
        items = list(_read(fields, found, subject))
    except Invalid as error:
        return [problem(record.position, error)]
    return [replace(item, position=_within(record, item)) for item in items]


def _within(record: Record, item: ImportEntry | Problem) -> str:
    return ", ".join(filter(None, [record.position, item.position]))


def _fields(value: object) -> Fields:
    if isinstance(value, list) and any(map(is_message, value)):
        return {"messages": value}
    return value if isinstance(value, dict) else {}


def _format_of(fields: Fields) -> Format | None:
    return next((found for name, found in FORMAT_BY_FIELD.items() if name in fields), None)


def _read(fields: Fields, found: Format, subject: str | None) -> Iterable[ImportEntry | Problem]:
    if found == Format.MEM0:
        return [read_mem0(fields, subject)]
    if found == Format.CHAT:
        subject = subject or identifier_of(fields, *SUBJECT_FIELDS)
    return entries_of(READERS[found](fields), subject)
