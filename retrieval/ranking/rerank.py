"""Thorough effort: a cross-encoder reads the best candidates beside the query."""

import numpy as np

from memories.inference.reranker import get_reranker
from memories.policy.ranking import RankingPolicy
from memories.search.scan import ScanResult
from memories.sql import fetch_for
from memories.text.intent import Intent
from retrieval.query.understand import Query
from retrieval.ranking.candidates import Pool
from retrieval.ranking.rank import Ranking, scored
from retrieval.ranking.signals import Signal

# The model was trained on whole answers. It would sink one piece of a sum, and a taste that a request does not mention.
MISREAD_INTENTS = (Intent.AMOUNT, Intent.ADVICE)
# So much of its log-odds only repeats these signals, and would drown those that it cannot see, such as nearby turns.
LOG_ODDS_REPEATED = {Signal.SIMILARITY: 7, Signal.BM25: 5}
# A candidate that was not read stands where this share of those that were read lies below it.
UNREAD_QUANTILE = 0.2

_TEXTS = """
    SELECT family, speaker, (SELECT text FROM memories_revision WHERE family_id = family AND number = wanted)
    FROM unnest(%(families)b::uuid[], %(numbers)b::int[]) AS chosen(family, wanted),
    LATERAL (SELECT speaker FROM memories_family WHERE id = family OFFSET 0) said
"""


def is_worth_reranking(query: Query) -> bool:
    return query.intents.isdisjoint(MISREAD_INTENTS)


def texts_to_read(ranking: Ranking, pool: Pool, scanned: ScanResult, depth: int) -> dict[int, str]:
    """The best candidates' texts by index in the pool, with the speaker's name, since a query names who said "I"."""
    places = np.argsort(-ranking.scores, kind="stable")[:depth].tolist()
    values = {
        "families": [pool.candidates[place].id for place in places],
        "numbers": scanned.traits["number"][pool.rows[places]].tolist(),
    }
    rows = fetch_for(list({pool.candidates[place].subject_id for place in places}), _TEXTS, values)
    texts = {family: f"{speaker}: {text}" if speaker else text for family, speaker, text in rows}
    return {place: texts.get(pool.candidates[place].id) or "" for place in places}


def rerank(ranking: Ranking, texts: dict[int, str], query: Query, policy: RankingPolicy) -> Ranking:
    places = list(texts)
    repeated = sum(factor * ranking.signals[signal][places] for signal, factor in LOG_ODDS_REPEATED.items())
    added = get_reranker().score(query.focus, list(texts.values())) - repeated
    values = np.zeros(len(ranking.totals))
    values[places] = added - np.quantile(added, UNREAD_QUANTILE)
    return scored(ranking.signals | {Signal.RERANKER: values}, ranking.topicality, policy.weights)
