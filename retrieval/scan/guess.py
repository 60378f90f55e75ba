"""Guesses each memory's total from a sketch, by the signals of `ranking.signals` that weigh most. Pure.

A guess only chooses what is scanned. A strong new signal belongs here too; recall's benchmark shows what is missed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memories.policy.ranking import Weights
from memories.search.scan import Ids, LeftOut, ScanResult
from memories.search.traits import code_of
from memories.text.intent import Intent
from retrieval.query.understand import Query
from retrieval.ranking.matching import (
    BM25_LENGTH,
    BM25_SATURATION,
    COSINE_OF_FULL_COVERAGE,
    WEAKEST_FULL_MATCH,
    match_time,
)
from retrieval.ranking.signals import DIRECTIVE_STANDING, WORDS_IN_MATCH
from retrieval.ranking.turns import NEARBY_WORD
from retrieval.scan.sketch import Floats, Sketch

Rows = NDArray[np.bool_]

# Only the weightiest of a long query's words are looked for in the turns nearby.
NEARBY_TERMS = 16
_TIMES = ("said", "meant_from", "meant_until")


@dataclass(frozen=True)
class Holders:
    """The rows that hold one term, and how often."""

    rows: Ids
    counts: Floats


@dataclass(frozen=True)
class Asked:
    query: Query
    speakers: Sequence[str]
    # The weight of each term's code, without the speakers' names.
    terms: Mapping[int, float]
    # For each name of an entity that the query means: the codes of its terms, and how surely it is meant.
    names: Sequence[tuple[Sequence[int], float]]


class Guess:
    """All but the cosines, which come later, and twice: estimated, and then exact for the likeliest rows."""

    def __init__(
        self, sketch: Sketch, allowed: Rows, asked: Asked, holders: Mapping[int, Holders], weights: Weights
    ) -> None:
        self._sketch, self._allowed, self._weights = sketch, allowed, weights
        self._holders = {code: _among(holders[code], allowed) for code in asked.terms}
        size = int(np.count_nonzero(allowed))
        spread = {code: len(found.rows) for code, found in self._holders.items()}
        worth = {code: float(np.log1p((size - n + 0.5) / (n + 0.5))) * asked.terms[code] for code, n in spread.items()}
        whole = sum(worth.values()) or 1
        known = max(sum(worth[code] for code in worth if spread[code]), WEAKEST_FULL_MATCH * whole)
        self.bm25, self._coverage = self._match_words(worth, whole)
        self._bm25_weight = weights.bm25 * (Intent.ADVICE not in asked.query.intents)
        fixed = weights.keywords / known * self._words_nearby(worth)
        self._fixed = np.where(allowed, fixed + _priors(sketch, asked, holders, weights), np.float32(-np.inf))

    def similarity(self, cosines: Floats | None, baseline: float) -> Floats:
        return COSINE_OF_FULL_COVERAGE * self._coverage if cosines is None else (cosines - baseline) / (1 - baseline)

    def match(self, similarity: Floats) -> Floats:
        match: Floats = np.maximum(similarity + WORDS_IN_MATCH * self.bm25, 0) * self._allowed
        return match

    def totals(self, similarity: Floats, rows: Ids | slice = slice(None)) -> Floats:
        sketch, weights, match = self._sketch, self._weights, self.match(similarity)
        turns, asking = sketch.columns["turn"], np.flatnonzero(sketch.columns["asking"] > 0)
        by_turn, asks = np.zeros(sketch.turn_count, np.float32), np.zeros(sketch.turn_count, bool)
        np.maximum.at(by_turn, turns, match)
        asks[turns[asking]] = True
        asked = np.roll(by_turn * asks, 1)[turns[rows]]
        nearby = np.maximum(np.roll(by_turn, 2), np.roll(by_turn, -1))[turns[rows]]
        totals: Floats = (
            self._fixed[rows]
            + weights.similarity * similarity[rows]
            + self._bm25_weight * self.bm25[rows] * (1 - similarity[rows].clip(0, 1))
            + weights.reply * np.maximum(asked - match[rows], 0)
            + weights.neighbours * np.maximum(nearby - match[rows], 0)
            + weights.session * sketch.session_best(match)[rows]
        )
        return totals

    def left_out(self, scanned: Ids) -> LeftOut:
        rest = self._allowed.copy()
        rest[scanned] = False
        holders = {code: int(np.count_nonzero(rest[found.rows])) for code, found in self._holders.items()}
        return LeftOut(int(np.count_nonzero(rest)), int(self._sketch.columns["length"].sum(where=rest)), holders)

    def _match_words(self, worth: Mapping[int, float], whole: float) -> tuple[Floats, Floats]:
        lengths = self._sketch.columns["length"]
        bm25, coverage = np.zeros((2, len(lengths)), np.float32)
        per_term = BM25_LENGTH / max(1, float(lengths.mean()))
        for code, found in self._holders.items():
            damping = BM25_SATURATION * (1 - BM25_LENGTH + per_term * lengths[found.rows])
            bm25[found.rows] += worth[code] * (BM25_SATURATION + 1) * found.counts / (found.counts + damping)
            coverage[found.rows] += worth[code] / whole
        return bm25 / max(float(bm25.max()), WEAKEST_FULL_MATCH * whole), coverage

    def _words_nearby(self, worth: Mapping[int, float]) -> Floats:
        turns = self._sketch.columns["turn"]
        by_turn, credit = np.zeros((2, self._sketch.turn_count), np.float32)
        own = np.zeros(len(turns), np.float32)
        held = [code for code in worth if len(self._holders[code].rows)]
        for code in sorted(held, key=worth.__getitem__)[-NEARBY_TERMS:]:
            rows = self._holders[code].rows
            around = [(turns[rows] - offset, share) for offset, share in NEARBY_WORD.items()]
            for places, share in sorted(around, key=lambda pair: pair[1]):
                credit[places] = share
            own[rows] += worth[code] * (1 - credit[turns[rows]])
            # A turn that is listed twice gains once.
            reached = np.concatenate([places for places, _ in around])
            by_turn[reached] += worth[code] * credit[reached]
            credit[reached] = 0
        nearby: Floats = by_turn[turns] + own
        return nearby


def _among(found: Holders, allowed: Rows) -> Holders:
    kept = allowed[found.rows]
    return Holders(found.rows[kept], found.counts[kept])


def _priors(sketch: Sketch, asked: Asked, holders: Mapping[int, Holders], weights: Weights) -> Floats:
    """What a memory gains or loses apart from its words and its meaning."""
    columns, query = sketch.columns, asked.query
    by_user = ~columns["assistant"]
    signals: list[tuple[float, NDArray[np.generic]]] = [
        (weights.statement, columns["personal"] & by_user),
        (weights.question, columns["asking"]),
        (weights.opening, columns["opens"]),
        *((weights.speaker, columns["speaker"] == code_of(speaker)) for speaker in asked.speakers),
    ]
    if Intent.ASSISTANT_SAID not in query.intents:
        signals.append((weights.assistant, columns["assistant"]))
    if Intent.WHEN in query.intents:
        signals.append((weights.answer_form, ~np.isnan(columns["meant_from"]) & by_user))
    if Intent.AMOUNT in query.intents:
        signals.append((weights.answer_form, columns["numeric"] & by_user))
    if Intent.ADVICE in query.intents or query.is_vague:
        signals.append((weights.standing, columns["binding"]))
    if query.is_task:
        signals.append((weights.standing * DIRECTIVE_STANDING, columns["directive"]))
    if query.window:
        times = np.rec.fromarrays([columns[name] for name in _TIMES], dtype=[(name, "<f4") for name in _TIMES])
        said, meant = match_time(ScanResult.of_traits(times), query.window)
        signals += [(weights.time_window, np.maximum(said, meant)), (weights.time_meant, meant)]
    if asked.names:
        named = np.zeros(len(sketch), np.float32)
        for codes, sureness in sorted(asked.names, key=lambda name: name[1]):
            rows, counts = np.unique(np.concatenate([holders[code].rows for code in codes]), return_counts=True)
            named[rows[counts == len(codes)]] = sureness
        signals.append((weights.entity, named))
    priors = np.zeros(len(sketch), np.float32)
    for weight, values in signals:
        priors += np.multiply(values, weight, dtype=np.float32)
    return priors
