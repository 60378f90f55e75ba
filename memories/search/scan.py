"""The exact scan of a subject: every memory that a recall may return, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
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
IN_FORCE = """
    (valid_from <= %(at)s OR kind <> 'semantic' AND NOT %(as_of)s)
    AND (valid_until IS NULL OR valid_until > greatest(%(at)s, valid_from))
"""

# There is no join here for the planner to get wrong on a young table: each sub-select is hashed once.
_SCAN = f"""
    WITH admitted AS (
        SELECT string_agg(int8send(id), '') AS ids, string_agg(traits, '') AS traits, string_agg(terms, '') AS terms,
            array_agg(DISTINCT speaker COLLATE "C") FILTER (WHERE speaker <> '') AS speakers
        FROM memories_entry
        WHERE subject_id = ANY(%(subjects)s::bigint[])
        AND {IN_FORCE}
        AND family_id NOT IN (
            SELECT id FROM memories_family WHERE subject_id = ANY(%(subjects)s::bigint[]) AND {WITHHELD}
        )
        AND kind = ANY(%(kinds)s::varchar[])
        AND family_id NOT IN (SELECT unnest(%(excluded)s::uuid[]))
        AND (%(within)s::uuid[] IS NULL OR family_id IN (SELECT unnest(%(within)s::uuid[])))
        AND (NOT %(filtered)s OR family_id IN (
            SELECT id FROM memories_family WHERE subject_id = ANY(%(subjects)s::bigint[])
            AND (%(scope)s || scope) @> %(scope)s AND (%(any_type)s OR type = ANY(%(types)s::varchar[]))
        ))
    ), compared AS (
        SELECT string_agg(int8send(entry_id), '') AS ids,
            string_agg(float8send(embedding <#> %(vector)b::halfvec), '') AS distances
        FROM memories_vector WHERE subject_id = ANY(%(subjects)s::bigint[]) AND model = %(model)s
    )
    SELECT * FROM admitted, compared
"""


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
    values = {
        "subjects": list(narrowing.subject_ids),
        "at": narrowing.at,
        "as_of": narrowing.as_of,
        "kinds": [kind.value for kind in narrowing.kinds],
        "filtered": bool(narrowing.scope or narrowing.types),
        "scope": Jsonb(narrowing.scope),
        "any_type": not narrowing.types,
        "types": list(narrowing.types),
        "excluded": list(narrowing.excluded),
        "within": None if narrowing.within is None else list(narrowing.within),
        "model": None if vector is None else model,
        "vector": None if vector is None else HalfVector(vector),
    }
    ((ids, traits, terms, speakers, compared_ids, distances),) = fetch(_SCAN, values)
    entry_ids = _numbers(ids, ">i8").astype(np.int64)
    cosines = _best_window(entry_ids, _numbers(compared_ids, ">i8").astype(np.int64), -_numbers(distances, ">f8"))
    return Sheet(entry_ids, _numbers(traits, TRAITS), _numbers(terms, TERM), cosines, frozenset(speakers or ()))


def _numbers(packed: bytes | None, layout: DTypeLike) -> NDArray[Any]:
    return np.frombuffer(packed or b"", layout)


def _best_window(
    entry_ids: NDArray[np.int64], compared_ids: NDArray[np.int64], cosines: NDArray[np.float64]
) -> NDArray[np.float64]:
    known, places = np.unique(np.concatenate([entry_ids, compared_ids]), return_inverse=True)
    best = np.full(len(known), -np.inf)
    np.maximum.at(best, places[len(entry_ids) :], cosines)
    return np.where(np.isinf(best), np.nan, best)[places[: len(entry_ids)]]
