"""A large subject in about 110 bytes a memory: enough to guess each one's total. Pure.

A change to a layout needs a migration that deletes the segments. Recalls then ask for them again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memories.search.scan import Ids, ScanResult
from memories.vocabulary import Kind
from retrieval.models import Segment
from retrieval.ranking.turns import REACH, lay_out

Floats = NDArray[np.float32]

KINDS = list(Kind)
BUCKETS = 512

_OF_TRAITS = [
    *[(name, "<u4") for name in ("session", "speaker", "length")],
    *[(name, "<f4") for name in ("said", "meant_from", "meant_until", "asking")],
    *[(name, "?") for name in ("assistant", "personal", "numeric", "binding", "directive")],
]
# Rows are in the order of their turns. `wording` is the same for all copies of a text.
ROW = np.dtype([("entry", "<i8"), ("turn", "<u4"), ("wording", "<u4"), ("kind", "u1"), ("opens", "?"), *_OF_TRAITS])
# One for each vector. Its product with q is about q·centre + offset + scale · (q - centre)·signs.
WINDOW = np.dtype([("row", "<u2"), ("offset", "<f4"), ("scale", "<f4")])
POSTING = np.dtype([("term", "<u4"), ("row", "<u2"), ("count", "u1")])


def pack_segment(
    entries: ScanResult, kinds: Sequence[Kind], vector_ids: Ids, vectors: Floats
) -> tuple[Segment, dict[int, bytes]]:
    """An unsaved segment of these entries, whose ids ascend, and its postings by bucket."""
    turns, lengths = lay_out(entries.traits), entries.traits["length"]
    order = np.argsort(turns.of_row, kind="stable")
    place = np.argsort(order)
    running = np.concatenate([np.zeros(1, np.uint32), np.cumsum(entries.terms, dtype=np.uint32)])
    rows = np.zeros(len(entries), ROW)
    rows["entry"], rows["turn"], rows["opens"] = entries.entry_ids, turns.of_row, turns.opens_session
    rows["wording"] = running[entries.ends] - running[entries.ends - lengths]
    rows["kind"] = [KINDS.index(kind) for kind in kinds]
    for name, _ in _OF_TRAITS:
        rows[name] = entries.traits[name]

    centre = vectors.sum(axis=0) / max(1, len(vectors))
    apart = vectors - centre
    windows = np.zeros(len(vectors), WINDOW)
    windows["row"], windows["offset"] = place[np.searchsorted(entries.entry_ids, vector_ids)], apart @ centre
    windows["scale"] = np.square(apart).sum(axis=1) / np.maximum(np.abs(apart).sum(axis=1), 1e-9)
    segment = Segment(
        size=len(entries),
        speakers=sorted(entries.speakers),
        rows=rows[order].tobytes(),
        windows=windows.tobytes(),
        centre=centre.astype("<f4").tobytes(),
        signs=_words(apart > 0).T.tobytes(),
    )
    return segment, _postings(entries.terms, np.repeat(place, lengths))


def _postings(terms: NDArray[np.uint32], rows: Ids) -> dict[int, bytes]:
    pairs, counts = np.unique(terms.astype(np.int64) << 16 | rows, return_counts=True)
    postings = np.zeros(len(pairs), POSTING)
    postings["term"], postings["row"], postings["count"] = pairs >> 16, pairs & 0xFFFF, np.minimum(counts, 255)
    postings = postings[np.argsort((postings["term"] % BUCKETS).astype(np.uint16), kind="stable")]
    buckets, starts = np.unique(postings["term"] % BUCKETS, return_index=True)
    return {int(bucket): part.tobytes() for bucket, part in zip(buckets, np.split(postings, starts)[1:], strict=True)}


def _words(bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
    padded = np.zeros((len(bits), -(-bits.shape[1] // 64) * 64), bool)
    padded[:, : bits.shape[1]] = bits
    return np.packbits(padded, axis=1).view("<u8")


@dataclass(frozen=True)
class Signs:
    """A segment's vectors, each as one bit a dimension: whether it lies above their mean."""

    centre: Floats
    words: NDArray[np.uint64]
    offsets: Floats
    scales: Floats

    @classmethod
    def of(cls, segment: Segment) -> Self:
        windows = np.frombuffer(segment.windows, WINDOW)
        words = np.frombuffer(segment.signs, "<u8").reshape(-1, len(windows))
        return cls(np.frombuffer(segment.centre, "<f4"), words, windows["offset"].copy(), windows["scale"].copy())

    def cosines(self, vector: Floats) -> Floats:
        """The query keeps its signs and two bits of each magnitude, so that counting bits gives the products."""
        apart = vector - self.centre
        step = float(np.abs(apart).mean()) or 1
        sizes = np.minimum(np.rint(np.abs(apart) / step), 3).astype(np.uint8)
        signs, ones, twos = _words(np.array([apart > 0, sizes & 1, sizes & 2], bool))[:, :, None]
        differing = self.words ^ signs
        against = np.bitwise_count(differing & ones) + 2 * np.bitwise_count(differing & twos)
        products = float(sizes.sum()) - 2 * against.sum(axis=0, dtype=np.uint32).astype(np.float32)
        cosines: Floats = float(vector @ self.centre) + self.offsets + self.scales * step * products
        return cosines


class Sketch:
    """A subject's segments, end to end. It holds no words, and never changes."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        parts = [np.frombuffer(segment.rows, ROW) for segment in segments]
        starts = np.cumsum([0, *map(len, parts)]).tolist()
        turns = np.cumsum([0, *(int(part["turn"][-1]) + REACH + 1 for part in parts)]).tolist()
        self.first_rows: dict[UUID, int] = {segment.pk: at for segment, at in zip(segments, starts, strict=False)}
        self.ranges = [(segment.after_id, segment.last_id) for segment in segments]
        self.speakers = frozenset(name for segment in segments for name in segment.speakers)
        self.columns = {name: np.concatenate([part[name] for part in parts]) for name in ROW.names or ()}
        self.columns["turn"] = self.columns["turn"] + np.repeat(turns[:-1], np.diff(starts))
        self.turn_count: int = turns[-1]

        self._signs = [Signs.of(segment) for segment in segments if segment.windows]
        owners = (np.frombuffer(segment.windows, WINDOW)["row"].astype(np.int64) for segment in segments)
        self._window_rows = np.concatenate([rows + at for rows, at in zip(owners, starts, strict=False)])
        # Their vectors were still to come when the segment was built.
        self.without_vectors = np.flatnonzero(np.bincount(self._window_rows, minlength=starts[-1]) == 0)

        # A session's rows follow one another within a segment, and may go on in others.
        codes = self.columns["session"]
        self._runs = np.flatnonzero(np.concatenate([[True], codes[1:] != codes[:-1]]))
        self._session_of_run = np.unique(codes[self._runs], return_inverse=True)[1]
        self.session_of_row = np.repeat(self._session_of_run, np.diff(self._runs, append=len(codes)))

        arrays = [*self.columns.values(), self._window_rows, self.session_of_row]
        self.size_in_bytes = sum(array.nbytes for array in arrays) + sum(len(one.signs) for one in segments)

    def __len__(self) -> int:
        return len(self.session_of_row)

    def cosines(self, vector: Floats) -> Floats:
        """An estimate for each row's best window. -1 where it has none."""
        best = np.full(len(self), -1, np.float32)
        if self._signs:
            np.maximum.at(best, self._window_rows, np.concatenate([signs.cosines(vector) for signs in self._signs]))
        return best

    def last_rows_of(self, sessions: NDArray[np.uint32]) -> Ids:
        """The last row of each of these sessions that has any."""
        codes, ends = self.columns["session"][self._runs], np.append(self._runs[1:], len(self)) - 1
        runs = np.flatnonzero(np.isin(codes, sessions[sessions != 0]))[::-1]
        rows: Ids = ends[runs[np.unique(codes[runs], return_index=True)[1]]]
        return rows

    def session_best(self, values: Floats) -> Floats:
        """For each row, the best of the values in its session, none of which is negative."""
        best = np.zeros(len(self._runs), np.float32)
        np.maximum.at(best, self._session_of_run, np.maximum.reduceat(values, self._runs))
        return np.where(self.columns["session"] == 0, values, best[self.session_of_row])
