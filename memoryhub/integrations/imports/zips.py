"""Which files of a zip to read. A zip that would cost too much to open or unpack is refused first."""

import io
import re
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, cast

from django.conf import settings

from memories.errors import Invalid

ZIP_MAGIC = b"PK"
# ChatGPT cuts a long history into conversations-000.json, conversations-001.json and so on.
CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
CLAUDE_MEMORIES = re.compile(r"(^|/)memories(/[^/]+)?\.json$", re.IGNORECASE)
# OpenAI's privacy portal wraps Conversations_...-chatgpt-0001.zip; Claude has conversations-000.zip, memories-000.zip.
EXPORT_PART = re.compile(r"(conversations|memories)([-_][\w .()-]{1,200})?\.zip", re.IGNORECASE)
MAX_INNER_ZIPS = 16
# In all of them together: about what one directory of the greatest size can list.
MAX_INNER_FILES = 200_000
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
ENCRYPTED = 0x1
# zipfile unpacks bzip2 and LZMA with no bound on what one read gives, whatever size the zip declares.
BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
MAX_DIRECTORY_BYTES = 8 * 1024 * 1024
# Chat history packs to about a tenth. A small file may pack to anything.
MAX_RATIO = 200
SMALL_BYTES = 8 * 1024 * 1024
TOO_MANY_FILES = "the zip lists too many files: unpack it, and import its JSON files"


class _ShortReads:
    """A file that refuses a long read. zipfile reads its whole directory at once, and keeps ten times as much."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size > MAX_DIRECTORY_BYTES:
            raise Invalid("file", TOO_MANY_FILES)
        return self._file.read(size)


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError):
        raise Invalid("file", "the zip is damaged, or packed by an unknown method") from None


@dataclass(frozen=True)
class Member:
    """A file in a zip, which may itself have been in one."""

    zip_file: zipfile.ZipFile
    info: zipfile.ZipInfo

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.info.filename.replace("\\", "/"))

    def open(self) -> IO[bytes]:
        return self.zip_file.open(self.info)


def open_zip(file: IO[bytes]) -> list[Member]:
    """The members to read: an export's conversations and memories, here or in its inner zips; else every JSON file."""
    packed = file.seek(0, io.SEEK_END)
    listed = _listed(file)
    members = _to_read(listed)
    if not any(CONVERSATIONS.fullmatch(member.path.name) for member in members):
        zips = [member for member in listed if member.path.suffix.lower() == ".zip"]
        parts = [member for member in zips if EXPORT_PART.fullmatch(member.path.name)]
        if inner := parts or ([] if members else zips):
            members = [member for copy in _unpacked(inner, packed) for member in _to_read(copy)]
    if not members:
        raise Invalid("file", "the zip holds no conversations.json and no other JSON file")
    _check(members, packed)
    return members


def unpacked_size(members: Sequence[Member]) -> int:
    """zipfile stops at the size that a member declares, so a false one gains nothing."""
    return sum(member.info.file_size for member in members)


def _listed(file: IO[bytes]) -> list[Member]:
    """By name, without the hidden files that macOS adds."""
    with refusing_damage():
        zip_file = zipfile.ZipFile(cast(IO[bytes], _ShortReads(file)))
    members = (Member(zip_file, info) for info in sorted(zip_file.infolist(), key=lambda info: info.filename))
    return [member for member in members if not member.path.name.startswith(".")]


def _to_read(listed: Sequence[Member]) -> list[Member]:
    found = [member for member in listed if member.info.filename.lower().endswith(JSON_SUFFIXES)]
    conversations = [member for member in found if CONVERSATIONS.fullmatch(member.path.name)]
    memories = [member for member in found if CLAUDE_MEMORIES.search(str(member.path))]
    return conversations + memories if conversations else found


def _check(members: Sequence[Member], packed: int) -> None:
    if any(member.info.flag_bits & ENCRYPTED for member in members):
        raise Invalid("file", "the zip has a password: unpack it first")
    if any(member.info.compress_type not in BOUNDED_METHODS for member in members):
        raise Invalid("file", "the zip is packed by a method other than Deflate, such as bzip2: unpack it first")
    if unpacked_size(members) > max(SMALL_BYTES, MAX_RATIO * packed):
        raise Invalid("file", f"the zip unpacks to more than {MAX_RATIO} times its size: unpack it first")


def _unpacked(zips: Sequence[Member], packed: int) -> Iterator[list[Member]]:
    """What each inner zip lists. It is copied to a file with no name, since every seek in it would unpack it again."""
    _check(zips, packed)
    if len(zips) > MAX_INNER_ZIPS or unpacked_size(zips) > packed + settings.IMPORT_MAX_BYTES:
        raise Invalid("file", "the zip holds too many or too large zips: unpack it, and import those one by one")
    files = 0
    for member in zips:
        with ExitStack() as until_listed, refusing_damage(), member.open() as file:
            copy = until_listed.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            if listed := _listed(copy):
                weakref.finalize(listed[0].zip_file, until_listed.pop_all().close)
                files += len(listed[0].zip_file.infolist())
        if files > MAX_INNER_FILES:
            raise Invalid("file", TOO_MANY_FILES)
        yield listed
