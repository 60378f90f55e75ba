"""The exact scan of a subject: every memory that a recall may return, as arrays."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import DTypeLike, NDArray
from pgvector import HalfVector
from psycopg.types.json import Jsonb

from memories.search.criteria import Criteria, json_path
from memories.search.traits import TERM, TRAITS
from memories.sql import fetch, fetch_for
from memories.vocabulary import Kind

# The predicate of the index `family_withheld`.
WITHHELD = "(deleting OR stale OR silenced OR forgotten_at IS NOT NULL OR merged_into_id IS NOT NULL)"
SCOPE_AGREES = "(%(scope)s || scope) @> %(scope)s"
IN_FORCE = """
    (valid_from <= %(at)s OR kind <> 'semantic' AND NOT %(as_of)s)
    AND (valid_until IS NULL OR valid_until > greatest(%(at)s, valid_from))
"""
METADATA_MATCHES = "jsonb_path_exists(metadata, %(path)s::jsonpath, %(operands)s)"
OBSERVED_THEN = """(revision_id IN (
    SELECT revision_id FROM memories_evidence WHERE subject_id = {subject}
    AND tstzrange(%(observed_after)s, %(observed_before)s) @> observed_at
)) IS TRUE"""

ENTRY_COLUMNS = """
    string_agg(int8send(id), ''), string_agg(traits, ''), string_agg(terms, ''),
    string_agg(textsend(speaker), '\\x00') FILTER (WHERE speaker <> '')
"""
# There is no join here for the planner to get wrong on a young table: each sub-select is hashed once.
_ADMITTED = f"""
    SELECT {{columns}} FROM memories_entry entry
    WHERE subject_id = %(subject)s::bigint AND kind = ANY(%(kinds)s::varchar[]) AND {IN_FORCE}
    AND family_id NOT IN (SELECT id FROM memories_family WHERE subject_id = %(subject)s AND {WITHHELD})
    {{conditions}}
"""
# Outside a sub-select, Citus would write the vector into the statement, which it then cannot explain.
_COMPARE = """
    SELECT string_agg(int8send(entry_id), ''), string_agg(float8send(embedding <#> (SELECT %(vector)b::halfvec)), '')
    FROM memories_vector WHERE {which} AND model = %(model)s
"""
# A look-up by id goes through `fetch_for`. Given the subject too, the planner might read all of a large one.
_COMPARE_ALL = _COMPARE.format(which="subject_id = %(subject)s")
_COMPARE_SOME = _COMPARE.format(which="entry_id = ANY(%(among)s::bigint[])")


def _conditions(of_family: str, period: str) -> dict[str, str]:
    """The SQL condition for each optional field of `Filters`."""
    return {
        "scope": of_family.format(SCOPE_AGREES),
        "types": of_family.format("type = ANY(%(types)s::varchar[])"),
        "metadata": of_family.format(METADATA_MATCHES),
        "period": f"AND {period}",
        "excluded": "AND family_id NOT IN (SELECT unnest(%(excluded)s::uuid[]))",
        "within": "AND (family_id IN (SELECT unnest(%(within)s::uuid[]))) IS TRUE",
    }


_ON_ALL = _conditions(
    "AND (family_id IN (SELECT id FROM memories_family WHERE subject_id = %(subject)s AND {})) IS TRUE",
    OBSERVED_THEN.format(subject="%(subject)s"),
)
# For a few entries of a large subject, a look-up for each costs less than a pass over it.
_ON_SOME = _conditions(
    "AND (SELECT {} FROM memories_family WHERE id = entry.family_id)",
    """(
        SELECT bool_or(tstzrange(%(observed_after)s, %(observed_before)s) @> observed_at) FROM memories_evidence
        WHERE revision_id = entry.revision_id
    )""",
)

Ids = NDArray[np.int64]
# None where the embedder failed.
QueryVector = NDArray[np.float32] | None


@dataclass(frozen=True)
class Filters:
    """Which memories a recall may return."""

    subject_ids: Sequence[int]
    at: datetime
    # Whether an episode that was said after `at` is left out, as a fact that begins after it always is.
    as_of: bool
    kinds: Sequence[Kind]
    types: Sequence[str]
    scope: Mapping[str, str]
    excluded: Sequence[UUID] = ()
    # Where an entry point has a filter of its own: the memories that pass it.
    within: Sequence[UUID] | None = None
    criteria: Criteria = field(default_factory=Criteria)


@dataclass(frozen=True)
class LeftOut:
    """The memories that a shortlist leaves out, which still count towards how rare a word is."""

    rows: int = 0
    terms: int = 0
    # By the code of each of the query's terms: how many hold it.
    holders: Mapping[int, int] = field(default_factory=dict)

    def __add__(self, other: "LeftOut") -> "LeftOut":
        return LeftOut(self.rows + other.rows, self.terms + other.terms, Counter(self.holders) + Counter(other.holders))


@dataclass(frozen=True)
class ScanResult:
    """One row a memory. `terms` holds the rows' terms end to end; a cosine is NaN where there is no vector."""

    entry_ids: NDArray[np.int64]
    traits: NDArray[np.void]
    terms: NDArray[np.uint32]
    cosines: NDArray[np.float64]
    speakers: frozenset[str]
    left_out: LeftOut = field(default_factory=LeftOut)
    # What the cosines are to.
    query_vector: QueryVector = None

    @classmethod
    def of_traits(cls, traits: NDArray[Any]) -> "ScanResult":
        return cls(np.zeros(0, np.int64), traits, np.zeros(0, TERM), np.zeros(0), frozenset())

    def __len__(self) -> int:
        return len(self.traits)

    def __add__(self, other: "ScanResult") -> "ScanResult":
        return ScanResult(
            np.concatenate([self.entry_ids, other.entry_ids]),
            np.concatenate([self.traits, other.traits]),
            np.concatenate([self.terms, other.terms]),
            np.concatenate([self.cosines, other.cosines]),
            self.speakers | other.speakers,
            self.left_out + other.left_out,
        )

    @cached_property
    def ends(self) -> NDArray[np.int64]:
        return np.cumsum(self.traits["length"], dtype=np.int64)

    def terms_of(self, row: int) -> NDArray[np.uint32]:
        return self.terms[self.ends[row - 1] if row else 0 : self.ends[row]]

    def row_of(self, family: bytes) -> int | None:
        rows = np.flatnonzero(self.traits["family"] == np.void(family))
        return int(rows[0]) if len(rows) else None


@dataclass(frozen=True)
class Compared:
    """One item a vector. A long text has several."""

    entry_ids: Ids
    cosines: NDArray[np.float64]

    def best_of(self, entry_ids: Ids) -> NDArray[np.float64]:
        """The cosine of each entry's best window, or NaN."""
        if not len(self.entry_ids):
            return np.full(len(entry_ids), np.nan)
        order = np.argsort(self.entry_ids, kind="stable")
        ascending = self.entry_ids[order]
        starts = np.flatnonzero(np.concatenate([[True], ascending[1:] != ascending[:-1]]))
        known, best = ascending[starts], np.maximum.reduceat(self.cosines[order], starts)
        places = np.minimum(np.searchsorted(known, entry_ids), len(known) - 1)
        return np.where(known[places] == entry_ids, best[places], np.nan)


def read_entries(subject_id: int, filters: Filters, among: Ids | None = None) -> ScanResult:
    """The subject's memories that pass the filters, or those of these entries. The cosines are still NaN."""
    return scan_result(*_admitted(ENTRY_COLUMNS, subject_id, filters, among))


def admitted_ids(subject_id: int, filters: Filters) -> Ids:
    return ids_from(*_admitted("string_agg(int8send(id), '')", subject_id, filters, None))


def compare(subject_id: int, model: str, vector: QueryVector, among: Ids | None = None) -> Compared:
    """The exact cosines of all the subject's vectors, or of those of these entries."""
    if vector is None:
        return Compared(ids_from(None), np.zeros(0))
    values = {"subject": subject_id, "model": model, "vector": HalfVector(vector)}
    if among is None:
        ((ids, distances),) = fetch(_COMPARE_ALL, values)
    else:
        ((ids, distances),) = fetch_for([subject_id], _COMPARE_SOME, values | {"among": array_text(among.tolist())})
    return Compared(ids_from(ids), -_numbers(distances, ">f8"))


def _admitted(columns: str, subject_id: int, filters: Filters, among: Ids | None) -> tuple[bytes | None, ...]:
    needed = [name for name in ("scope", "types", "excluded") if getattr(filters, name)]
    needed += ["within"] * (filters.within is not None)
    needed += ["metadata"] * bool(filters.criteria.metadata) + ["period"] * filters.criteria.has_period
    conditions = (
        [_ON_ALL[name] for name in needed]
        if among is None
        else ["AND id = ANY(%(among)s::bigint[])", *(_ON_SOME[name] for name in needed)]
    )
    values = {
        "subject": subject_id,
        "among": None if among is None else array_text(among.tolist()),
        "at": filters.at,
        "as_of": filters.as_of,
        "kinds": [kind.value for kind in filters.kinds],
        "scope": Jsonb(filters.scope),
        "types": list(filters.types),
        "excluded": list(filters.excluded),
        "within": list(filters.within or ()),
        **criteria_values(filters.criteria),
    }
    return fetch_for([subject_id], _ADMITTED.format(columns=columns, conditions=" ".join(conditions)), values)[0]


def criteria_values(criteria: Criteria) -> dict[str, object]:
    """The parameters of `METADATA_MATCHES` and `OBSERVED_THEN`."""
    path, operands = json_path(criteria.metadata) if criteria.metadata else ("$", {})
    period = {"observed_after": criteria.observed_after, "observed_before": criteria.observed_before}
    return {"path": path, "operands": Jsonb(operands), **period}


def scan_result(*columns: bytes | None) -> ScanResult:
    """From the values of `ENTRY_COLUMNS`."""
    ids, traits, terms, speakers = columns
    entry_ids = ids_from(ids)
    names = frozenset(map(bytes.decode, set(speakers.split(b"\0")))) if speakers else frozenset()
    return ScanResult(
        entry_ids, _numbers(traits, TRAITS), _numbers(terms, TERM), np.full(len(entry_ids), np.nan), names
    )


def ids_from(packed: bytes | None) -> Ids:
    return _numbers(packed, ">i8").astype(np.int64)


def array_text(items: Iterable[int | UUID]) -> str:
    """An array as PostgreSQL reads it. psycopg takes several times as long over a list."""
    return "{" + ",".join(map(str, items)) + "}"


def _numbers(packed: bytes | None, layout: DTypeLike) -> NDArray[Any]:
    return np.frombuffer(packed or b"", layout)
