"""The two-stage search of a large subject: guess from its sketch, and scan only the likeliest memories.

The sketch decides nothing else. The filters, the cosines and all that ranking reads come from the search tables.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memories.models import Subject
from memories.search.scan import Ids, QueryVector, ScanResult, admitted_ids, array_text, compare, ids_from, read_entries
from memories.search.traits import code_of
from memories.sql import fetch_for
from memories.text.terms import terms
from retrieval.query.entities import named_entities
from retrieval.query.plan import SearchPlan
from retrieval.query.speakers import named_speakers
from retrieval.ranking.candidates import CANDIDATES_PER_RESULT, SPARE_CANDIDATES
from retrieval.ranking.turns import REACH
from retrieval.scan.build import ask_for_segments
from retrieval.scan.guess import Asked, Guess, Holders, Rows
from retrieval.scan.sketch import BUCKETS, KINDS, POSTING, Floats, Sketch

# Beyond ranking's candidates, this many more are scanned with the turns around them. For each of them all, so many
# of the best totals and of the best matches get their exact cosines first.
SPARE_LEADERS = 120
RESCORED_BY_TOTAL, RESCORED_BY_MATCH = 8, 2
# On each side of a leader, since one message may have hundreds of episodes.
MAX_ROWS_NEARBY = 16
# Of one text, among the best rows; and how often others are sought in place of the rest.
MAX_COPIES, MAX_ROUNDS = 32, 8
# So many of an entity's memories are scanned whatever their words.
MAX_OF_ENTITY = 64
# If the filters admit a smaller share of the leaders, they are applied to the whole subject first.
LEAST_ADMITTED = 0.7
# So few memories are all scanned.
FEW = 4000
# If this share of the rescored entries has gone, as archiving takes them, the segments are due for rebuilding.
MOST_GONE = 0.1

_POSTINGS = """
    SELECT segment_id, bucket, packed FROM retrieval_postings
    WHERE segment_id = ANY(%(segments)s::uuid[]) AND bucket = ANY(%(buckets)s::smallint[])
"""
# What `candidates.gather` may put in a candidate's place: its successor, and other values of its key.
_RELATED = """
    WITH leaders AS MATERIALIZED (
        SELECT successor_id, key FROM memories_family
        WHERE id = ANY(ARRAY(SELECT family_id FROM memories_entry WHERE id = ANY(%(among)s::bigint[])))
    )
    SELECT string_agg(int8send(id), '') FROM memories_entry WHERE family_id = ANY(ARRAY(
        SELECT unnest(%(families)s::uuid[])
        UNION ALL SELECT successor_id FROM leaders WHERE successor_id IS NOT NULL
        UNION ALL SELECT id FROM memories_family
        WHERE (SELECT %(scoped)s AND EXISTS (SELECT FROM leaders WHERE key <> ''))
        AND subject_id = %(subject)s AND kind = 'semantic' AND key IN (SELECT key FROM leaders WHERE key <> '')
    ))
"""


class Shortlist:
    """Making one does all that needs no vector. `uncovered` are the entries in no segment, which are all scanned."""

    def __init__(self, subject: Subject, plan: SearchPlan, sketch: Sketch, uncovered: Ids) -> None:
        self._subject, self._plan, self._sketch = subject, plan, sketch
        self._recent = read_entries(subject.pk, plan.filters, uncovered)
        self._asked, self._families = _asked(plan, sketch)
        self._holders = self._read_postings({*self._asked.terms, *(c for codes, _ in self._asked.names for c in codes)})
        self._first_guess = self._guess(
            np.array([kind in plan.filters.kinds for kind in KINDS])[sketch.columns["kind"]]
        )

    def scan(self, vector: QueryVector) -> ScanResult:
        cosines = None if vector is None else self._sketch.cosines(vector)
        scanned, leaders = self._scan_likeliest(self._first_guess, cosines, vector)
        if np.isin(leaders, scanned.entry_ids).sum() < LEAST_ADMITTED * len(leaders):
            admitted = admitted_ids(self._subject.pk, self._plan.filters)
            if len(admitted) <= FEW:
                scanned = self._with_recent(admitted)
            else:
                guess = self._guess(np.isin(self._sketch.columns["entry"], admitted))
                scanned, _ = self._scan_likeliest(guess, cosines, vector)
        return replace(scanned, cosines=self._exact_cosines(scanned.entry_ids, vector))

    def _guess(self, allowed: Rows) -> Guess:
        return Guess(self._sketch, allowed, self._asked, self._holders, self._plan.policy.weights)

    def _scan_likeliest(self, guess: Guess, cosines: Floats | None, vector: QueryVector) -> tuple[ScanResult, Ids]:
        """Also returns the leaders' entries, whether or not the filters admit them."""
        sketch, baseline = self._sketch, self._plan.model.baseline
        entries, wording = sketch.columns["entry"], sketch.columns["wording"]
        count = SPARE_LEADERS + SPARE_CANDIDATES + CANDIDATES_PER_RESULT * self._plan.request.limit
        similarity = guess.similarity(cosines, baseline)
        rescored = np.union1d(
            _best(guess.totals(similarity), wording, RESCORED_BY_TOTAL * count),
            _best(guess.match(similarity), wording, RESCORED_BY_MATCH * count),
        )
        if vector is not None:
            rescored = np.union1d(rescored, sketch.without_vectors)
            exact = self._exact_cosines(entries[rescored], vector).astype(np.float32)
            is_held = ~np.isnan(exact)
            similarity[rescored[is_held]] = guess.similarity(exact[is_held], baseline)
            if is_held.sum() < (1 - MOST_GONE) * len(exact):
                ask_for_segments(self._subject)
        leaders = rescored[_best(guess.totals(similarity, rescored), wording[rescored], count)]

        anchors = np.concatenate([leaders, sketch.last_rows_of(self._recent.traits["session"])])
        # The best of BM25 sets its scale.
        rows = np.union1d(_surroundings(sketch, anchors, guess.match(similarity)), [guess.bm25.argmax()])
        scanned = self._with_recent(np.concatenate([entries[rows], self._related(entries[leaders])]))
        whole = replace(scanned, speakers=scanned.speakers | sketch.speakers, left_out=guess.left_out(rows))
        return whole, entries[leaders]

    def _with_recent(self, entries: Ids) -> ScanResult:
        among = np.setdiff1d(entries, self._recent.entry_ids)
        return read_entries(self._subject.pk, self._plan.filters, among) + self._recent

    def _exact_cosines(self, entries: Ids, vector: QueryVector) -> NDArray[np.float64]:
        return compare(self._subject.pk, self._plan.model.name, vector, entries).best_of(entries)

    def _related(self, leaders: Ids) -> Ids:
        values = {
            "subject": self._subject.pk,
            "among": array_text([*leaders.tolist(), *self._recent.entry_ids.tolist()]),
            "families": array_text(self._families),
            "scoped": bool(self._plan.filters.scope),
        }
        return ids_from(fetch_for([self._subject.pk], _RELATED, values)[0][0])

    def _read_postings(self, codes: Collection[int]) -> dict[int, Holders]:
        first_rows = self._sketch.first_rows
        values = {"segments": array_text(first_rows), "buckets": array_text({code % BUCKETS for code in codes})}
        by_bucket = defaultdict(list)
        for segment_id, bucket, packed in fetch_for([self._subject.pk], _POSTINGS, values):
            by_bucket[bucket].append((first_rows[segment_id], packed))
        return {code: _holders(code, by_bucket[code % BUCKETS]) for code in codes}


def _holders(code: int, bucket: Sequence[tuple[int, bytes]]) -> Holders:
    """From each segment's first row, and its postings in the term's bucket."""
    postings = np.frombuffer(b"".join(packed for _, packed in bucket), POSTING)
    sizes = np.array([len(packed) // POSTING.itemsize for _, packed in bucket], np.int64)
    rows = np.repeat(np.array([first for first, _ in bucket], np.int64), sizes) + postings["row"]
    is_it = postings["term"] == code
    return Holders(rows[is_it], postings["count"][is_it].astype(np.float32))


def _asked(plan: SearchPlan, sketch: Sketch) -> tuple[Asked, list[UUID]]:
    """And the memories that are scanned in any case: those of the entities named, and that of `why_not`."""
    query = plan.query
    speakers = named_speakers(query.text, sketch.speakers)
    of_speakers, named = set(terms(" ".join(speakers))), named_entities(plan.entities, query.terms, speakers)
    entities = [entity for entity in plan.entities if entity.id in named]
    weights = {code_of(term): weight for term, weight in query.terms.items() if term not in of_speakers}
    names = [(list(map(code_of, key.split())), named[one.id]) for one in entities for key in one.name_keys if key]
    packed = (np.frombuffer(entity.memory_ids, "V16")[-MAX_OF_ENTITY:].tolist() for entity in entities)
    families = [UUID(bytes=pk) for ids in packed for pk in ids] + list(filter(None, [plan.request.why_not]))
    return Asked(query, speakers, weights, names), families


def _best(values: Floats, wording: NDArray[np.uint32], count: int) -> Ids:
    """The rows of the best finite values. A much repeated line must not crowd out the rest."""
    for _ in range(MAX_ROUNDS):
        top = np.argpartition(values, -count)[-count:] if len(values) > count else np.arange(len(values))
        top = top[np.isfinite(values[top])]
        top = top[np.lexsort((-top, -values[top], wording[top]))]
        is_spare = np.arange(len(top)) - np.searchsorted(wording[top], wording[top]) >= MAX_COPIES
        if is_spare.sum() <= count // 4:
            break
        dropped = np.isin(wording, wording[top[is_spare]])
        dropped[top[~is_spare]] = False
        values = np.where(dropped, np.float32(-np.inf), values)
    return top


def _surroundings(sketch: Sketch, leaders: Ids, match: Floats) -> Ids:
    """The leaders, and the rows on which their totals rest: the turns nearby, and each session's first and best."""
    turns, sessions = sketch.columns["turn"], sketch.session_of_row
    near = np.clip(leaders[:, None] + np.arange(-MAX_ROWS_NEARBY, MAX_ROWS_NEARBY + 1), 0, len(sketch) - 1)
    is_wanted = np.zeros(len(sketch), bool)
    is_wanted[sessions[leaders[sketch.columns["session"][leaders] != 0]]] = True
    rows = np.flatnonzero(is_wanted[sessions])
    is_best = (match[rows] == sketch.session_best(match)[rows]) & (match[rows] > 0)
    _, firsts = np.unique(sessions[rows[is_best]], return_index=True)
    nearby = near[np.abs(turns[near] - turns[leaders, None]) <= REACH]
    return np.concatenate([nearby, rows[sketch.columns["opens"][rows]], rows[is_best][firsts]])
