"""Reading an export that nobody vouches for, one section and one batch at a time."""

import json
from collections.abc import Iterator
from typing import IO, TypeVar

import ijson

from lifecycle.export import shapes
from lifecycle.export.write import batches
from memories.errors import Invalid
from memories.inputs import MAX_METADATA_BYTES, MAX_METADATA_DEPTH, Input, parse

SECTIONS = {
    shapes.ObservationRow: "provided.observations",
    shapes.MemoryRow: "inferred.memories",
    shapes.CandidateRow: "inferred.candidates",
    shapes.ReviewRow: "inferred.reviews",
    shapes.TransitionRow: "inferred.transitions",
}
MAX_DEPTH = MAX_METADATA_DEPTH + 10
MAX_PATH_LENGTH = MAX_METADATA_BYTES + 1024

Shape = TypeVar("Shape", bound=Input)


class ExportFile:
    """A seekable file, from where it stands now. Its keys may come in any order."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._start = file, file.tell()
        lists = self._scan()
        if self._first("format") != shapes.FORMAT:
            raise Invalid("file", f'it is no MemoryHub export: its "format" is not "{shapes.FORMAT}"')
        if self._first("version") != shapes.VERSION:
            raise Invalid("file", f'this release reads only exports whose "version" is {shapes.VERSION}')
        if missing := [section for section in SECTIONS.values() if section not in lists]:
            raise Invalid("file", f"it lacks the list {missing[0]}")
        self.subject = _parsed(shapes.SubjectRow, self._first("subject"), "subject")

    def rows(self, shape: type[Shape], size: int) -> Iterator[list[Shape]]:
        section = SECTIONS[shape]
        items = enumerate(self._items(f"{section}.item"))
        return batches((_parsed(shape, item, f"{section}.{number}") for number, item in items), size)

    def _first(self, key: str) -> object:
        return next(self._items(key), None)

    def _items(self, prefix: str) -> Iterator[object]:
        self._file.seek(self._start)
        yield from ijson.items(self._file, prefix)

    def _scan(self) -> set[str]:
        """Check that it is JSON of a sane depth, which the later readings rely on. Returns the sections it has."""
        path: list[str] = []
        lists = set()
        try:
            for event, value in ijson.basic_parse(self._file):
                if event in ("start_map", "start_array"):
                    if event == "start_array" and len(path) == 2 and ".".join(path) in SECTIONS.values():
                        lists.add(".".join(path))
                    path.append("")
                    if len(path) > MAX_DEPTH or sum(map(len, path)) > MAX_PATH_LENGTH:
                        raise Invalid("file", "it is nested too deeply")
                elif event in ("end_map", "end_array"):
                    path.pop()
                elif event == "map_key":
                    path[-1] = value
        except (ijson.JSONError, ValueError, ArithmeticError):
            raise Invalid("file", f"it is not valid JSON, or is cut off, before byte {self._file.tell()}") from None
        return lists


def _parsed(shape: type[Shape], item: object, place: str) -> Shape:
    try:
        # ijson gives fractions as Decimal; its own way to floats refuses long integers.
        return parse(shape, json.loads(json.dumps(item, default=float)))
    except Invalid as error:
        field = place if error.field == "body" else f"{place}.{error.field[:200]}"
        raise Invalid("file", f"{field}: {error.cause}") from None
