"""Reading the records of a JSON, JSON Lines or zip file."""

import io
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import IO

from django.conf import settings

from memories.errors import Invalid
from memories.files.json_chunks import BrokenJson
from memories.files.json_reader import ARRAY, OBJECT, JsonReader
from memoryhub.integrations.imports.entries import FORMAT_BY_FIELD
from memoryhub.integrations.imports.readers.chat import is_message, stands_alone
from memoryhub.integrations.imports.zips import ZIP_MAGIC, Member, open_zip, refusing_damage, unpacked_size

WRAPPERS = ("conversations", "results", "memories")
# Where an export's keys were sorted, these come before its "format", and may be of any size.
EXPORT_GROUPS = ("provided", "inferred")
# No more of a file is searched for its layout and format, since an upload's request waits for that.
OPENING_BYTES = 4 * 1024 * 1024
NOT_ALONE = "a zip with a MemoryHub export must hold no other JSON file"


class Layout(Enum):
    ARRAY = auto()
    WRAPPED = auto()
    LINES = auto()
    OWN_EXPORT = auto()


@dataclass(frozen=True)
class Record:
    position: str
    value: object
    bytes_read: int


class ImportFile:
    """A seekable binary file. Its size is checked before any of it is unpacked."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.size = file.seek(0, io.SEEK_END)
        file.seek(0)
        self._members: list[Member | None] = [None]
        if file.read(len(ZIP_MAGIC)) == ZIP_MAGIC:
            members = open_zip(file)
            self._members, self.size = [*members], unpacked_size(members)
        if self.size > settings.IMPORT_MAX_BYTES:
            limit = settings.IMPORT_MAX_BYTES
            raise Invalid(
                "file", f"it has {self.size:,} bytes unpacked, over the limit of {limit:,} (MEMORYHUB_IMPORT_MAX_BYTES)"
            )

    def is_own_export(self) -> bool:
        with self._open(self._members[0]) as file:
            return _layout(file) == Layout.OWN_EXPORT

    def opens_as_json(self) -> bool:
        with self._open(self._members[0]) as file, _reader(file) as reader, suppress(BrokenJson):
            return reader.peek() in (ARRAY, OBJECT)
        return False

    def count_records(self) -> int | None:
        """None for a file that is too large to read twice. One that is cut off has the records before the cut."""
        if self.size > OPENING_BYTES:
            return None
        count = 0
        with suppress(Invalid):
            for _ in self.records():
                count += 1
        return count

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        if len(self._members) > 1:
            raise Invalid("file", NOT_ALONE)
        with self._open(self._members[0]) as file:
            yield file

    def records(self) -> Generator[Record]:
        """A line that does not parse, or a record that is too large, is a record whose value is the `BrokenJson`."""
        before = 0
        for number, member in enumerate(self._members, 1):
            # By number, since a name in a zip may be a person's.
            place = f"file {number}, " if len(self._members) > 1 else ""
            with self._open(member) as file:
                layout = _layout(file)
                try:
                    with _reader(file) as reader:
                        for position, value in _values(reader, layout):
                            yield Record(place + position, value, before + file.tell())
                except BrokenJson as error:
                    raise Invalid("file", f"{place}{error}") from None
                before += file.tell()

    @contextmanager
    def _open(self, member: Member | None) -> Iterator[IO[bytes]]:
        if member:
            with refusing_damage(), closing(member.open()) as file:
                yield file
        else:
            self._file.seek(0)
            yield self._file


def _reader(file: IO[bytes]) -> closing[JsonReader]:
    file.seek(0)
    # A stray byte then spoils one message, which is reported, and not the whole file.
    return closing(JsonReader(file, errors="surrogateescape"))


def _layout(file: IO[bytes]) -> Layout:
    with _reader(file) as reader, suppress(BrokenJson):
        return _array_layout(reader) if reader.peek() == ARRAY else _object_layout(reader, file)
    return Layout.LINES


def _array_layout(reader: JsonReader) -> Layout:
    """An array of bare messages is one conversation, and more may follow on later lines."""
    with suppress(BrokenJson):
        first = next(reader.records(), None)
        if is_message(first) and not stands_alone(first):
            return Layout.LINES
    return Layout.ARRAY


def _object_layout(reader: JsonReader, file: IO[bytes]) -> Layout:
    for key in reader.names():
        if key in WRAPPERS and reader.peek() == ARRAY:
            return Layout.WRAPPED
        if key in EXPORT_GROUPS and reader.peek() == OBJECT:
            return Layout.OWN_EXPORT
        if key in FORMAT_BY_FIELD or file.tell() > OPENING_BYTES:
            break
        value = reader.value()
        if key == "format" and isinstance(value, str) and value.startswith("memoryhub"):
            return Layout.OWN_EXPORT
    return Layout.LINES


def _values(reader: JsonReader, layout: Layout) -> Iterator[tuple[str, object]]:
    if layout == Layout.OWN_EXPORT:
        raise Invalid("file", NOT_ALONE)
    if layout == Layout.LINES:
        return ((f"line {line}", value) for line, value in reader.lines())
    return ((f"record {number}", value) for number, value in enumerate(_items(reader), 1))


def _items(reader: JsonReader) -> Iterator[object]:
    """Yield the items of every array in the file: pages of results are often saved one after another."""
    while opening := reader.peek():
        if opening != OBJECT:
            yield from reader.records()
            continue
        wrapped = False
        for key in reader.names():
            if key in WRAPPERS and reader.peek() == ARRAY:
                wrapped = True
                yield from reader.records()
            else:
                reader.skip()
        if not wrapped:
            yield BrokenJson(reader.line, "it holds no list of records, unlike what comes before it")
