"""The exact scan of a subject: every memory that a recall may return, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, reduce
from operator import add
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import DTypeLike, NDArray
from pgvector import HalfVector
from psycopg.types.json import Jsonb

from memories.search.traits import TERM, TRAITS
from memories.statements import fetch
from memories.vocabulary import Kind

# The predicate of the index `family_withheld`.
WITHHELD = "(deleting OR stale OR silenced OR forgotten_at IS NOT NULL OR merged_into_id IS NOT NULL)"
SCOPE_AGREES = "(%(scope)s || scope) @> %(scope)s"
IN_FORCE = """
    (valid_from <= %(at)s OR kind <> 'semantic' AND NOT %(as_of)s)
    AND (valid_until IS NULL OR valid_until > greatest(%(at)s, valid_from))
"""

# There is no join here for the planner to get wrong on a young table: each sub-select is hashed once.
_SCAN = f"""
    SELECT * FROM (
        SELECT string_agg(int8send(id), ''), string_agg(traits, ''), string_agg(terms, ''),
            string_agg(textsend(speaker), '\\x00') FILTER (WHERE speaker <> '')
        FROM memories_entry
        WHERE subject_id = %(subject)s::bigint AND kind = ANY(%(kinds)s::varchar[]) AND {IN_FORCE}
        AND family_id NOT IN (SELECT id FROM memories_family WHERE subject_id = %(subject)s AND {WITHHELD})
        {{conditions}}
    ) admitted, (
        SELECT string_agg(int8send(entry_id), ''), string_agg(float8send(embedding <#> %(vector)b::halfvec), '')
        FROM memories_vector WHERE subject_id = %(subject)s AND model = %(model)s
    ) compared
"""
_OF_FAMILY = "AND (family_id IN (SELECT id FROM memories_family WHERE subject_id = %(subject)s AND {})) IS TRUE"
# By the field of `Narrowing` that calls for each.
_CONDITIONS = {
    "scope": _OF_FAMILY.format(SCOPE_AGREES),
    "types": _OF_FAMILY.format("type = ANY(%(types)s::varchar[])"),
    "excluded": "AND family_id NOT IN (SELECT unnest(%(excluded)s::uuid[]))",
    "within": "AND (family_id IN (SELECT unnest(%(within)s::uuid[]))) IS TRUE",
}


@dataclass(frozen=True)
class Narrowing:
    """Which memories a recall may return."""

    subject_ids: Sequence[int]
    at: datetime
    # Whether an episode that was said after `at` is left out, as a fact that begins after it always is.
    as_of: bool
    kinds: Sequence[Kind]
    types: Sequence[str]
    scope: Mapping[str, str]
    excluded: Sequence[UUID] = ()
    # Where a door has a filter of its own: the memories that pass it.
    within: Sequence[UUID] | None = None


@dataclass(frozen=True)
class Sheet:
    """One row a memory. `terms` holds the rows' terms end to end; a cosine is NaN where there is no vector."""

    entry_ids: NDArray[np.int64]
    traits: NDArray[np.void]
    terms: NDArray[np.uint32]
    cosines: NDArray[np.float64]
    speakers: frozenset[str]

    def __len__(self) -> int:
        return len(self.traits)

    def __add__(self, other: "Sheet") -> "Sheet":
        return Sheet(
            np.concatenate([self.entry_ids, other.entry_ids]),
            np.concatenate([self.traits, other.traits]),
            np.concatenate([self.terms, other.terms]),
            np.concatenate([self.cosines, other.cosines]),
            self.speakers | other.speakers,
        )

    @cached_property
    def ends(self) -> NDArray[np.int64]:
        return np.cumsum(self.traits["length"], dtype=np.int64)

    def terms_of(self, row: int) -> NDArray[np.uint32]:
        return self.terms[self.ends[row - 1] if row else 0 : self.ends[row]]

    def row_of(self, family: bytes) -> int | None:
        rows = np.flatnonzero(self.traits["family"] == np.void(family))
        return int(rows[0]) if len(rows) else None


def scan(narrowing: Narrowing, model: str, vector: NDArray[np.float32] | None) -> Sheet:
    """One statement for each subject, of which there must be at least one."""
    needed = [name for name in ("scope", "types", "excluded") if getattr(narrowing, name)]
    needed += ["within"] * (narrowing.within is not None)
    statement = _SCAN.format(conditions=" ".join(_CONDITIONS[name] for name in needed))
    values = {
        "at": narrowing.at,
        "as_of": narrowing.as_of,
        "kinds": [kind.value for kind in narrowing.kinds],
        "scope": Jsonb(narrowing.scope),
        "types": list(narrowing.types),
        "excluded": list(narrowing.excluded),
        "within": list(narrowing.within or ()),
        "model": None if vector is None else model,
        "vector": None if vector is None else HalfVector(vector),
    }
    return reduce(add, (_sheet(*fetch(statement, values | {"subject": pk})[0]) for pk in narrowing.subject_ids))


def _sheet(*columns: bytes | None) -> Sheet:
    ids, traits, terms, speakers, compared_ids, distances = columns
    entry_ids = _numbers(ids, ">i8").astype(np.int64)
    cosines = _best_window(entry_ids, _numbers(compared_ids, ">i8").astype(np.int64), -_numbers(distances, ">f8"))
    names = frozenset(map(bytes.decode, set(speakers.split(b"\0")))) if speakers else frozenset()
    return Sheet(entry_ids, _numbers(traits, TRAITS), _numbers(terms, TERM), cosines, names)


def _numbers(packed: bytes | None, layout: DTypeLike) -> NDArray[Any]:
    return np.frombuffer(packed or b"", layout)


def _best_window(
    entry_ids: NDArray[np.int64], compared_ids: NDArray[np.int64], cosines: NDArray[np.float64]
) -> NDArray[np.float64]:
    known, places = np.unique(np.concatenate([entry_ids, compared_ids]), return_inverse=True)
    best = np.full(len(known), -np.inf)
    np.maximum.at(best, places[len(entry_ids) :], cosines)
    return np.where(np.isinf(best), np.nan, best)[places[: len(entry_ids)]]
