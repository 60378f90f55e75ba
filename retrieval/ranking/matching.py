"""How well each memory of a subject matches a query by itself: in meaning, in words and in time. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from memories.search.scan import ScanResult
from memories.search.traits import codes_of, day_of

Values = NDArray[np.float64]

BM25_SATURATION, BM25_LENGTH = 1.2, 0.5
# Rarity is judged as if there were this many more memories, since among three nothing is rare.
UNSEEN_MEMORIES = 20
# One weak word in common is no full match, even where nothing matches better.
WEAKEST_FULL_MATCH = 0.2
# Where there is no vector, holding all of the query's words stands in for this cosine.
COSINE_OF_FULL_COVERAGE = 0.8
SAID_SLACK_DAYS, MEANT_SLACK_DAYS, SLACK_PER_DAY = 3, 1, 0.15
# A phrase that spans more than this many times the window ("last year", asked about a day) fits less and less.
VAGUEST_FULL_FIT = 3
# Up to this many, a pass over the terms for each is the quickest.
FEW_CODES = 8


@dataclass(frozen=True)
class WordMatch:
    """`rows` and `terms` list each pair of a memory and a query's term that it holds."""

    rows: NDArray[np.int64]
    terms: NDArray[np.int64]
    # Each term's share of the weight of those that any memory holds.
    shares: Values
    bm25: Values
    # The share of the whole query, words that no memory holds included.
    coverage: Values


def match_words(scanned: ScanResult, weights: Mapping[str, float]) -> WordMatch:
    by_code = dict(sorted(zip(codes_of(weights).tolist(), weights.values(), strict=True)))
    codes, size = np.array(list(by_code), dtype=np.uint32), len(scanned)
    found = places_of(codes, scanned.terms)
    holders = np.searchsorted(scanned.ends, found, side="right")
    pairs, counts = np.unique(holders * len(codes) + np.searchsorted(codes, scanned.terms[found]), return_counts=True)
    rows, terms = np.divmod(pairs, max(1, len(codes)))

    left_out = scanned.left_out
    spread = np.bincount(terms, minlength=len(codes)) + [left_out.holders.get(code, 0) for code in by_code]
    worth = np.log1p((size + left_out.rows + UNSEEN_MEMORIES - spread + 0.5) / (spread + 0.5)) * list(by_code.values())
    lengths = scanned.traits["length"]
    mean_length = (len(scanned.terms) + left_out.terms) / (size + left_out.rows)
    damping = BM25_SATURATION * (1 - BM25_LENGTH + BM25_LENGTH * lengths[rows] / max(1, mean_length))
    bm25 = np.bincount(rows, worth[terms] * counts * (BM25_SATURATION + 1) / (counts + damping), size)
    whole, known = worth.sum() or 1, worth[spread > 0].sum()
    return WordMatch(
        rows=rows,
        terms=terms,
        shares=worth / max(known, WEAKEST_FULL_MATCH * whole),
        bm25=bm25 / max(bm25.max(), WEAKEST_FULL_MATCH * whole),
        coverage=np.bincount(rows, worth[terms], size) / whole,
    )


def holders(scanned: ScanResult, codes: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """The rows that have any of these terms."""
    rows = np.zeros(len(scanned), dtype=bool)
    rows[np.searchsorted(scanned.ends, places_of(codes, scanned.terms), side="right")] = True
    return rows


def places_of(codes: NDArray[np.uint32], terms: NDArray[np.uint32]) -> NDArray[np.int64]:
    """For more than a few codes `np.isin` would sort all the terms, so their low bits sift them first."""
    if len(codes) <= FEW_CODES:
        return np.flatnonzero(np.isin(terms, codes, kind="sort"))
    sieve = np.zeros(2**16, dtype=bool)
    sieve[codes.astype(np.uint16)] = True
    places = np.flatnonzero(sieve.take(terms.astype(np.uint16)))
    return places[np.isin(terms[places], codes, kind="sort")]


def match_meaning(scanned: ScanResult, baseline: float, words: WordMatch) -> Values:
    """The cosine, on a scale where unrelated texts are at 0 whatever the model."""
    scaled = (scanned.cosines - baseline) / (1 - baseline)
    return np.where(np.isnan(scaled), COSINE_OF_FULL_COVERAGE * words.coverage, scaled)


def match_time(scanned: ScanResult, window: tuple[datetime, datetime] | None) -> tuple[Values, Values]:
    """How close to the window each memory was said, and how close the time that it names is. Both allow slack."""
    if window is None:
        return np.zeros(len(scanned)), np.zeros(len(scanned))
    start, end = map(day_of, window)
    slack = SLACK_PER_DAY * (end - start)
    said, meant_from, meant_until = (
        scanned.traits[name].astype(float) for name in ("said", "meant_from", "meant_until")
    )
    said_gap = np.maximum(np.maximum(start - said, said - end), 0)
    meant_gap = np.maximum(np.maximum(start - meant_until, meant_from - end), 0)
    sharpness = np.minimum(1, VAGUEST_FULL_FIT * (end - start) / np.maximum(meant_until - meant_from, 1))
    meant_fit = np.nan_to_num(np.exp(-meant_gap / (MEANT_SLACK_DAYS + slack)) * sharpness)
    return np.exp(-said_gap / (SAID_SLACK_DAYS + slack)), meant_fit
