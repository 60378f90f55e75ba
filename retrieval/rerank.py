"""Thorough effort: a cross-encoder reads the best candidates beside the query."""

import numpy as np

from memories.inference.reranker import get_reranker
from memories.policy.ranking import RankingPolicy
from memories.search.scan import Sheet
from memories.statements import fetch
from retrieval.candidates import Pool
from retrieval.rank import Ranking, scored
from retrieval.signals import Signal
from retrieval.understand import Query

# The log-odds are centred here, so that thorough and fast scores mean the same.
NEUTRAL_LOG_ODDS = -3.0

_TEXTS = """
    SELECT (SELECT speaker FROM memories_family WHERE id = family),
        (SELECT text FROM memories_revision WHERE family_id = family AND number = wanted)
    FROM unnest(%(families)b::uuid[], %(numbers)b::int[]) AS chosen(family, wanted)
"""


def texts_to_read(ranking: Ranking, pool: Pool, sheet: Sheet, depth: int) -> dict[int, str]:
    """By place in the pool. A speaker's name is put in, since a question asks by name about what was said as "I"."""
    places = np.argsort(-ranking.scores, kind="stable")[:depth].tolist()
    values = {
        "families": [pool.candidates[place].id for place in places],
        "numbers": sheet.traits["number"][pool.rows[places]].tolist(),
    }
    rows = zip(places, fetch(_TEXTS, values), strict=True)
    return {place: f"{speaker}: {text}" if speaker else text or "" for place, (speaker, text) in rows}


def rerank(ranking: Ranking, texts: dict[int, str], query: Query, policy: RankingPolicy) -> Ranking:
    log_odds = get_reranker().score(query.focus, list(texts.values())) - NEUTRAL_LOG_ODDS
    values = np.full(len(ranking.totals), log_odds.min(), dtype=float)
    values[list(texts)] = log_odds
    return scored(ranking.signals | {Signal.RERANKER: values}, ranking.topicality, policy.weights)
