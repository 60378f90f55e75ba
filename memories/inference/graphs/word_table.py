"""A model's vector for each token: four fifths of a multilingual model, of which a text needs a few rows."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray


def _row_type(width: int) -> np.dtype[np.void]:
    return np.dtype([("scale", "<f4"), ("values", "i1", width)])


class WordTable:
    """Reads rows from the file as they are needed. Mapping it would soon make all of it resident."""

    def __init__(self, path: Path, width: int) -> None:
        self._file, self._row = os.open(path, os.O_RDONLY), _row_type(width)

    def look_up(self, ids: Sequence[int]) -> NDArray[np.float32]:
        size = self._row.itemsize
        rows = np.frombuffer(b"".join([os.pread(self._file, size, number * size) for number in ids]), self._row)
        vectors: NDArray[np.float32] = rows["values"] * rows["scale"][:, None]
        return vectors


def write_word_table(chunks: Iterable[NDArray[np.float32]], store: Path) -> str:
    """Store the rows in int8, and return the file's name. It is that of the content, so equal tables are one file."""
    digest = hashlib.sha256()
    with TemporaryDirectory(dir=store) as scratch:
        with (draft := Path(scratch, "draft")).open("wb") as file:
            for chunk in chunks:
                rows = np.empty(len(chunk), _row_type(chunk.shape[1]))
                rows["scale"] = (np.abs(chunk).max(axis=1) / np.iinfo(np.int8).max).clip(1e-12)
                rows["values"] = np.rint(chunk / rows["scale"][:, None])
                digest.update(content := rows.tobytes())
                file.write(content)
        return draft.replace(store / f"words-{digest.hexdigest()[:16]}").name
