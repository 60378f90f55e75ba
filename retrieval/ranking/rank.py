"""Adds up the weighted signals to a total, and converts the total to a score from 0 to 1. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from memories.policy.ranking import Weights
from memories.search.scan import ScanResult
from retrieval.query.understand import Query
from retrieval.ranking.candidates import Pool
from retrieval.ranking.link import link
from retrieval.ranking.matching import Values
from retrieval.ranking.signals import Measured, Signal, Signals

# Added to the topicality of safety facts and the like for advice: no embedder links an allergy to a recipe.
TOPICAL_FLAGGED = 0.15
# Added to the bearing of whatever advice must respect.
TOPICAL_BEARING = 0.15
TOPICAL_LINK = 0.7
# The log-odds that a memory is wanted: for the first, and for each point that another trails it by.
FIRST_LOG_ODDS, LOG_ODDS_PER_TOPICALITY, LOG_ODDS_PER_POINT = 0.2, 1.6, 0.58
# The best topicality at which the subject is as likely as not to hold anything on the query, and the step that
# multiplies those odds by e; then the same for one memory's own topicality.
EVEN_BEST, BEST_STEP = 0.26, 0.015
EVEN_OWN, OWN_STEP = 0.12, 0.025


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


def rank(
    measured: Measured,
    bearing: Values,
    pool: Pool,
    scanned: ScanResult,
    query: Query,
    scope: Mapping[str, str],
    weights: Weights,
) -> Ranking:
    rows, candidates = pool.rows, pool.candidates
    signals = {signal: values[rows] for signal, values in measured.signals.items()}
    leader = int(total(signals, weights).argmax())
    signals |= {
        Signal.LINK: link(pool, scanned, query, leader),
        Signal.BEARING: bearing,
        Signal.DERIVED: np.array([float(candidate.derived) for candidate in candidates]),
        Signal.CONFIDENCE: np.array([candidate.confidence - 1 for candidate in candidates]),
        Signal.SCOPE: np.array([scope_fit(candidate.scope, scope) for candidate in candidates]),
        Signal.USEFULNESS: np.array([candidate.usefulness for candidate in candidates]),
        Signal.OUTDATED: np.array([float(candidate.outdated) for candidate in candidates]),
    }
    standing = signals[Signal.STANDING]
    flagged = standing * [candidate.flagged for candidate in candidates]
    topicality = np.maximum(measured.topicality[rows], bearing + TOPICAL_BEARING * standing) + TOPICAL_FLAGGED * flagged
    # What the best match leads to is on topic, so far as that match is.
    return scored(signals, np.maximum(topicality, TOPICAL_LINK * signals[Signal.LINK] * topicality[leader]), weights)


def scored(signals: Signals, topicality: Values, weights: Weights) -> Ranking:
    """Score the candidates. A total only orders them, so a score also weighs whether any is on topic at all."""
    totals = total(signals, weights)
    best = topicality.max()
    wanted = _sigmoid(FIRST_LOG_ODDS + LOG_ODDS_PER_TOPICALITY * best + LOG_ODDS_PER_POINT * (totals - totals.max()))
    on_topic = _sigmoid((best - EVEN_BEST) / BEST_STEP) * _sigmoid((topicality - EVEN_OWN) / OWN_STEP)
    return Ranking(signals, topicality, totals, wanted * on_topic)


def scope_fit(scope: Mapping[str, str], asked: Mapping[str, str]) -> float:
    """1 for the very scope asked for. With none asked for, every scope fits alike."""
    return len(scope.keys() & asked.keys()) / len(scope.keys() | asked.keys()) if asked else 0.0


def _sigmoid(log_odds: Values) -> Values:
    return np.exp(-np.logaddexp(0, -log_odds))
