"""Reading an untrusted export file, one section and one batch at a time."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO, TypeVar

from lifecycle.export import shapes
from memories.errors import Invalid
from memories.files.json_chunks import BrokenJson
from memories.files.json_reader import ARRAY, OBJECT, JsonReader
from memories.inputs import Input, parse

SECTIONS = {
    shapes.ObservationRow: "provided.observations",
    shapes.MemoryRow: "inferred.memories",
    shapes.CandidateRow: "inferred.candidates",
    shapes.ReviewRow: "inferred.reviews",
    shapes.TransitionRow: "inferred.transitions",
}
GROUPS = {section.partition(".")[0] for section in SECTIONS.values()}
HEAD = ("format", "version", "subject")
# A batch ends early once it has taken this much of the file.
BATCH_BYTES = 4 * 1024 * 1024

Shape = TypeVar("Shape", bound=Input)


class ExportFile:
    """Reads a seekable file from its current position. The JSON keys may come in any order."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._start = file, file.tell()
        head, lists = self._scan()
        if head.get("format") != shapes.FORMAT:
            raise Invalid("file", f'it is no MemoryHub export: its "format" is not "{shapes.FORMAT}"')
        if head.get("version") != shapes.VERSION:
            raise Invalid("file", f'this release reads only exports whose "version" is {shapes.VERSION}')
        if missing := [section for section in SECTIONS.values() if section not in lists]:
            raise Invalid("file", f"a list is missing ({missing[0]})")
        self.subject = _parsed(shapes.SubjectRow, head.get("subject"), "subject")

    def rows(self, shape: type[Shape], size: int) -> Iterator[list[Shape]]:
        section = SECTIONS[shape]
        batch: list[Shape] = []
        for number, item in enumerate(self._items(section)):
            if not batch:
                full_at = self._file.tell() + BATCH_BYTES
            batch.append(_parsed(shape, item, f"{section}.{number}"))
            if len(batch) == size or self._file.tell() > full_at:
                yield batch
                batch = []
        if batch:
            yield batch

    def _items(self, section: str) -> Iterator[object]:
        with self._reader() as reader:
            for path in _paths(reader):
                if path == section and reader.peek() == ARRAY:
                    yield from (reader.value() for _ in reader.items())
                    return
                reader.skip()

    def _scan(self) -> tuple[dict[str, object], set[str]]:
        """Check that the whole file is JSON. Returns its head, and the sections that it has."""
        head, lists = {}, set()
        with self._reader() as reader:
            if not reader.peek():
                raise Invalid("file", "it is empty, which is not valid JSON")
            for path in _paths(reader):
                if path in HEAD:
                    head[path] = reader.value()
                    continue
                if path in SECTIONS.values() and reader.peek() == ARRAY:
                    if path in lists:
                        raise Invalid("file", f"a list is given twice ({path})")
                    lists.add(path)
                reader.skip()
            if reader.peek():
                raise BrokenJson(reader.line, "more follows the end of the export: import one export at a time")
        return head, lists

    @contextmanager
    def _reader(self) -> Iterator[JsonReader]:
        self._file.seek(self._start)
        try:
            with closing(JsonReader(self._file)) as reader:
                yield reader
        except BrokenJson as error:
            raise Invalid("file", str(error)) from None


def _paths(reader: JsonReader) -> Iterator[str]:
    """Yield the path of each member of the export and of its groups. The caller reads or skips the value."""
    if reader.peek() != OBJECT:
        yield ""
        return
    for name in reader.names():
        if name in GROUPS and reader.peek() == OBJECT:
            yield from (f"{name}.{inner}" for inner in reader.names())
        else:
            yield name


def _parsed(shape: type[Shape], item: object, place: str) -> Shape:
    try:
        return parse(shape, item)
    except Invalid as error:
        field = place if error.field == "body" else f"{place}.{error.field[:200]}"
        raise Invalid("file", f"{field}: {error.cause}") from None
