"""From signals to a total, and from a total to a score. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from memories.policy.ranking import Weights
from retrieval.candidates import Pool
from retrieval.matching import Values
from retrieval.signals import Measured, Signal, Signals

LEADERS = 5
# No embedder sees that an allergy bears on a recipe.
TOPICAL_VITAL = 0.15
# The total at which a memory is as likely as not to be wanted, and the points that multiply those odds by e.
EVEN_TOTAL, TOTAL_SCALE = 7.0, 2.0
# The same for the best topicality among the candidates, and the subject holding anything on the query at all.
EVEN_TOPICALITY, TOPICALITY_SCALE = 0.26, 0.015
# And for the memory's own topicality.
EVEN_OWN, OWN_SCALE = 0.1, 0.03


@dataclass(frozen=True)
class Ranking:
    """Everything here has one value for each candidate of the pool."""

    signals: Signals
    topicality: Values
    totals: Values
    scores: Values


def total(signals: Signals, weights: Weights) -> Values:
    factors = np.array([getattr(weights, signal) for signal in signals])
    totals: Values = factors @ np.array(list(signals.values()))
    return totals


def rank(measured: Measured, pool: Pool, scope: Mapping[str, str], weights: Weights) -> Ranking:
    rows, candidates = pool.rows, pool.candidates
    signals = {signal: values[rows] for signal, values in measured.signals.items()}
    signals |= {
        Signal.DISTINCTNESS: _distinctness(pool, total(signals, weights)),
        Signal.DERIVED: np.array([float(candidate.derived) for candidate in candidates]),
        Signal.CONFIDENCE: np.array([candidate.confidence - 1 for candidate in candidates]),
        Signal.SCOPE: np.array([scope_fit(candidate.scope, scope) for candidate in candidates]),
        Signal.USEFULNESS: np.array([candidate.usefulness for candidate in candidates]),
        Signal.OUTDATED: np.array([float(candidate.outdated) for candidate in candidates]),
    }
    vital = signals[Signal.STANDING] * [candidate.flagged for candidate in candidates]
    return scored(signals, measured.topicality[rows] + TOPICAL_VITAL * vital, weights)


def scored(signals: Signals, topicality: Values, weights: Weights) -> Ranking:
    """A total only orders memories, and some memory always comes first; so a score also asks if any is on topic."""
    totals = total(signals, weights)
    on_topic = _chance(topicality.max(), EVEN_TOPICALITY, TOPICALITY_SCALE) * _chance(topicality, EVEN_OWN, OWN_SCALE)
    return Ranking(signals, topicality, totals, on_topic * _chance(totals, EVEN_TOTAL, TOTAL_SCALE))


def scope_fit(scope: Mapping[str, str], asked: Mapping[str, str]) -> float:
    """1 for the very scope asked for. With none asked for, every scope fits alike."""
    return len(scope.keys() & asked.keys()) / len(scope.keys() | asked.keys()) if asked else 0.0


def _distinctness(pool: Pool, totals: Values) -> Values:
    """Small talk is like everything, and an answer in several parts is like itself."""
    leaders = pool.vectors[np.argsort(-totals)[:LEADERS]].mean(axis=0)
    distinctness: Values = pool.vectors @ (leaders - 2 * pool.vectors.mean(axis=0))
    return distinctness - distinctness.mean()


def _chance(value: Values, even: float, scale: float) -> Values:
    return 0.5 + 0.5 * np.tanh((value - even) / (2 * scale))
