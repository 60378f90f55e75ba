"""Chooses the few dozen best rows of the scan, and loads their mutable fields, which the scan lacks."""

from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memories.search.index import VECTOR_HEADER_BYTES
from memories.search.scan import Filters, ScanResult
from memories.sql import fetch_for
from retrieval.ranking.matching import Values

# Beyond the limit, so that enough are left once facts, their episodes and repeats have been deduplicated.
SPARE_CANDIDATES = 40
CANDIDATES_PER_RESULT = 2
COPIES_KEPT = 4

# OFFSET 0 and the sub-selects keep each look-up on its index, whatever the statistics say. They also hide the
# parameters from the planner, which would otherwise plan each call afresh, at the cost of running it.
_DETAILS = """
    WITH chosen AS MATERIALIZED (
        SELECT family.*, entry
        FROM unnest((SELECT %(families)b::uuid[]), (SELECT %(entries)b::bigint[])) AS wanted(id, entry),
        LATERAL (SELECT {columns} FROM memories_family WHERE id = wanted.id OFFSET 0) family
    ), related AS (
        SELECT {columns} FROM memories_family
        WHERE id = ANY(ARRAY(SELECT successor_id FROM chosen WHERE successor_id IS NOT NULL))
        UNION
        SELECT {columns} FROM memories_family
        WHERE (SELECT %(scoped)s) AND subject_id = ANY(ARRAY(SELECT subject_id FROM chosen)) AND kind = 'semantic'
        AND key IN (SELECT key FROM chosen WHERE key <> '')
    )
    SELECT id, subject_id, key, nullif(scope, '{{}}'), confidence, derived, pinned OR disputed OR type = 'safety',
        coalesce(outdated_at <= %(at)s, false), successor_id,
        coalesce((SELECT usefulness FROM retrieval_memoryuse WHERE memory_id = family.id), 0),
        (SELECT json_agg((SELECT json_build_array(family_id, number) FROM memories_revision WHERE id = revision_id))
            FROM memories_evidence WHERE episode_id = family.id),
        (SELECT halfvec_send(embedding) FROM memories_vector
            WHERE entry_id = family.entry AND model = %(model)s ORDER BY id LIMIT 1)
    FROM (
        SELECT * FROM chosen UNION ALL SELECT *, NULL FROM related WHERE id NOT IN (SELECT id FROM chosen)
    ) family
""".format(columns="id, subject_id, key, type, scope, confidence, derived, pinned, disputed, outdated_at, successor_id")


@dataclass(frozen=True, slots=True)
class Hit:
    id: UUID
    row: int  # in the scan result
    subject_id: int
    key: str
    scope: Mapping[str, str]
    confidence: float
    derived: bool
    # Pinned, disputed or a safety fact: never replaced by the episode that states it.
    flagged: bool
    outdated: bool
    successor: UUID | None
    usefulness: float
    # For an episode: the memories that cite it, each with the number of the revision that does.
    cited_by: frozenset[tuple[UUID, int]]


@dataclass(frozen=True)
class Pool:
    candidates: list[Hit]
    # A row for each candidate; zeros where it has no vector.
    vectors: NDArray[np.float32]

    @property
    def rows(self) -> NDArray[np.int64]:
        return np.array([candidate.row for candidate in self.candidates], dtype=np.int64)


def best_rows(scanned: ScanResult, totals: Values, limit: int) -> NDArray[np.int64]:
    size = SPARE_CANDIDATES + CANDIDATES_PER_RESULT * limit
    if len(totals) <= size:
        return np.arange(len(totals))
    rows = np.argpartition(-totals, size)[:size]
    if len(np.unique(scanned.cosines[rows])) <= size // 2:
        rows = _with_few_repeats(scanned, totals)[:size]
    return np.sort(rows)


def _with_few_repeats(scanned: ScanResult, totals: Values) -> NDArray[np.int64]:
    """The rows, best first, with few copies of each text. A much repeated line would otherwise fill the pool."""
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(scanned.terms, dtype=np.uint64)])
    wording = running[scanned.ends] - running[scanned.ends - scanned.traits["length"]]
    order = np.lexsort((-scanned.traits["said"], -totals, wording))
    earlier_copies = np.arange(len(order)) - np.searchsorted(wording[order], wording[order])
    kept: NDArray[np.int64] = order[earlier_copies < COPIES_KEPT]
    return kept[np.argsort(-totals[kept], kind="stable")]


def gather(scanned: ScanResult, rows: NDArray[np.int64], filters: Filters, model: str) -> Pool:
    """Load these rows, and the scanned memories that may replace them: successors, and other values of a key."""
    row_of = {
        UUID(bytes=family): row
        for family, row in zip(scanned.traits["family"][rows].tolist(), rows.tolist(), strict=True)
    }
    values = {
        "families": list(row_of),
        "entries": scanned.entry_ids[list(row_of.values())].tolist(),
        "scoped": bool(filters.scope),
        "at": filters.at,
        "model": model,
    }
    candidates, packed = [], []
    for pk, subject_id, key, scope, *state, cited_by, vector in fetch_for(filters.subject_ids, _DETAILS, values):
        if (row := row_of[pk] if pk in row_of else scanned.row_of(pk.bytes)) is not None:
            confidence, derived, flagged, outdated, successor, usefulness = state
            candidates.append(
                Hit(
                    pk,
                    row,
                    subject_id,
                    key,
                    scope or {},
                    confidence,
                    derived,
                    flagged,
                    outdated,
                    successor,
                    usefulness,
                    frozenset((UUID(family), number) for family, number in cited_by or ()),
                )
            )
            packed.append((vector or b"")[VECTOR_HEADER_BYTES:])
    width = max(map(len, packed), default=0)
    vectors = np.frombuffer(b"".join(vector.ljust(width, b"\0") for vector in packed), ">f2")
    return Pool(candidates, vectors.astype(np.float32).reshape(len(packed), width // 2))
