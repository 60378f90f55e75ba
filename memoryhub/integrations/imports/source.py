"""From a file, or a zip of files, to its records, whichever way they are laid out."""

import codecs
import io
import json
import re
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from lzma import LZMAError
from pathlib import PurePosixPath
from typing import IO, cast

from django.conf import settings

from memories.errors import Invalid
from memoryhub.integrations.imports.chat import is_message, stands_alone
from memoryhub.integrations.imports.scanner import BrokenJson, Scanner

WRAPPERS = ("conversations", "results", "memories")
# ChatGPT cuts a long history into conversations-000.json, conversations-001.json and so on.
CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
ZIP_MAGIC = b"PK"
ENCRYPTED = 0x1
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


class Source:
    """A seekable binary file. Its size is checked before any of it is unpacked."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.size = file.seek(0, io.SEEK_END)
        file.seek(0)
        self._zip: zipfile.ZipFile | None = None
        self._members: list[zipfile.ZipInfo | None] = [None]
        if file.read(len(ZIP_MAGIC)) == ZIP_MAGIC:
            with _readable():
                self._zip = zipfile.ZipFile(file)
            members = _members_of(self._zip)
            # zipfile stops at the size that a member declares, so a false one gains nothing.
            self._members, self.size = [*members], sum(member.file_size for member in members)
        if self.size > settings.IMPORT_MAX_BYTES:
            verb = "unpacks to" if self._zip else "has"
            limit = f"the limit of {settings.IMPORT_MAX_BYTES:,} (MEMORYHUB_IMPORT_MAX_BYTES)"
            raise Invalid("file", f"it {verb} {self.size:,} bytes, over {limit}")

    def is_own_export(self) -> bool:
        with self._text(self._members[0]) as text:
            return _layout(Scanner(text)) == Layout.OWN_EXPORT

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        if len(self._members) > 1:
            raise Invalid("file", NOT_ALONE)
        with self._binary(self._members[0]) as file:
            encoding = json.detect_encoding(file.read(4))
            if not encoding.startswith("utf-8"):
                raise Invalid("file", f"it is {encoding.upper()}: save a MemoryHub export as UTF-8")
            file.seek(len(codecs.BOM_UTF8) if encoding == "utf-8-sig" else 0)
            yield file

    def records(self) -> Generator[Record]:
        """A line that does not parse is a record whose value is the `BrokenJson`."""
        before = 0
        for number, member in enumerate(self._members, 1):
            # By number, since a name in a zip may be a person's.
            place = f"file {number}, " if len(self._members) > 1 else ""
            with self._text(member) as text:
                layout = _layout(Scanner(text))
                text.seek(0)
                try:
                    for position, value in _values(Scanner(text), layout):
                        yield Record(place + position, value, before + text.buffer.tell())
                except BrokenJson as error:
                    raise Invalid("file", f"{place}{error}") from None
                before += text.buffer.tell()

    @contextmanager
    def _binary(self, member: zipfile.ZipInfo | None) -> Iterator[IO[bytes]]:
        with _readable():
            if self._zip and member:
                with closing(self._zip.open(member)) as file:
                    yield file
            else:
                self._file.seek(0)
                yield self._file

    @contextmanager
    def _text(self, member: zipfile.ZipInfo | None) -> Iterator["io.TextIOWrapper[io.BufferedReader]"]:
        with self._binary(member) as file:
            encoding = json.detect_encoding(file.read(4))
            file.seek(0)
            # A stray byte then spoils one message, which is reported, and not the whole file.
            text = io.TextIOWrapper(cast(io.BufferedReader, file), encoding, errors="surrogateescape")
            try:
                yield text
            finally:
                text.detach()


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, LZMAError, EOFError, NotImplementedError):
        raise Invalid("file", "the zip is damaged, or packed by an unknown method") from None
    except UnicodeError:
        raise Invalid("file", "it is not text: save it as UTF-8") from None


def _members_of(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The conversations of an export, else every JSON file. Pictures and the like are never unpacked."""
    paths = {member: PurePosixPath(member.filename.replace("\\", "/")) for member in archive.infolist()}
    members = [member for member, path in paths.items() if CONVERSATIONS.fullmatch(path.name)] or [
        member for member, path in paths.items() if path.suffix.lower() in JSON_SUFFIXES and path.name[0] != "."
    ]
    if not members:
        raise Invalid("file", "the zip holds no conversations.json and no other JSON file")
    if any(member.flag_bits & ENCRYPTED for member in members):
        raise Invalid("file", "the zip has a password: unpack it first")
    return sorted(members, key=lambda member: member.filename)


def _layout(scanner: Scanner) -> Layout:
    opening = scanner.peek()
    try:
        if opening == "[":
            # An array of bare messages is one conversation, and more may follow on later lines.
            first = next((scanner.value() for _ in scanner.items()), None)
            return Layout.LINES if is_message(first) and not stands_alone(first) else Layout.ARRAY
        for key in scanner.names():
            if key in WRAPPERS and scanner.peek() == "[":
                return Layout.WRAPPED
            value = scanner.value()
            if key == "format" and str(value).startswith("memoryhub"):
                return Layout.OWN_EXPORT
    except BrokenJson:
        return Layout.ARRAY if opening == "[" else Layout.LINES
    return Layout.LINES


def _values(scanner: Scanner, layout: Layout) -> Iterator[tuple[str, object]]:
    if layout == Layout.OWN_EXPORT:
        raise Invalid("file", NOT_ALONE)
    if layout == Layout.LINES:
        return _lines(scanner)
    return ((f"record {number}", value) for number, value in enumerate(_items(scanner), 1))


def _items(scanner: Scanner) -> Iterator[object]:
    """Of every array in the file: pages of results are often saved one after another."""
    while opening := scanner.peek():
        if opening != "{":
            yield from (scanner.value() for _ in scanner.items())
            continue
        rest, wrapped = {}, False
        for key in scanner.names():
            if key in WRAPPERS and scanner.peek() == "[":
                wrapped = True
                yield from (scanner.value() for _ in scanner.items())
            else:
                rest[str(key)] = scanner.value()
        if not wrapped:
            yield rest


def _lines(scanner: Scanner) -> Iterator[tuple[str, object]]:
    while scanner.peek():
        position = f"line {scanner.line}"
        try:
            value = scanner.value()
        except BrokenJson as error:
            value = error
            scanner.skip_line()
        yield position, value
