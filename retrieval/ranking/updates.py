"""Ranks the later of two statements on one topic first, even if no fact was extracted from either. Pure."""

import numpy as np

from memories.policy.ranking import Weights
from memories.search.scan import ScanResult
from memories.text.intent import Intent
from retrieval.query.understand import Query
from retrieval.ranking.candidates import Pool
from retrieval.ranking.rank import Ranking, scored
from retrieval.ranking.signals import Signal

LEADERS_CHECKED = 3
# More than one, since a later chat returns to a topic in several turns, and any may hold the news.
MAX_PROMOTED = 3
# A question that adds up several chats needs the earlier ones too, and they must stay among the first few.
MAX_PROMOTED_IN_ALL = 5
# How many points a later statement may trail by. An update is often terse ("I'm up to 19 now"), so the likelier it is
# that the query asks for something that changes, the more. The first intent that a query has decides.
MARGINS = {
    Intent.EARLIER: 0.0,
    Intent.AMOUNT: 5.0,
    Intent.PRESENT: 5.0,
    Intent.ADVICE: 0.0,
    Intent.WHEN: 0.0,
    Intent.ONGOING: 3.5,
}
USUAL_MARGIN = 1.0
SAME_TOPIC_COSINE = 0.35
LEAD = 0.01


def prefer_later(ranking: Ranking, pool: Pool, scanned: ScanResult, query: Query, weights: Weights) -> Ranking:
    """Put the best later statements on the topic of each leading memory just ahead of it."""
    totals, topicality = ranking.totals.copy(), ranking.topicality.copy()
    traits, timely = scanned.traits[pool.rows], ranking.signals[Signal.TIME_WINDOW]
    scopes = [candidate.scope for candidate in pool.candidates]
    margin = next((points for intent, points in MARGINS.items() if intent in query.intents), USUAL_MARGIN)
    # The cross-encoder prefers the fuller statement, which is usually the first.
    without_reranker = ranking.totals - weights.reranker * ranking.signals.get(Signal.RERANKER, 0)
    near_the_top = ranking.totals > ranking.totals.max() - margin
    near_the_top |= without_reranker > without_reranker.max() - margin
    order = np.argsort(-ranking.totals)
    promoted: set[int] = set()
    for earlier in order[:LEADERS_CHECKED]:
        later = (
            near_the_top
            & (traits["said"] > traits["said"][earlier])
            & ((traits["session"] != traits["session"][earlier]) | (traits["session"] == 0))
            & (traits["speaker"] == traits["speaker"][earlier])
            & (traits["assistant"] == traits["assistant"][earlier])
            & np.array([scope == scopes[earlier] for scope in scopes])
            & (timely >= timely[earlier])
            & (pool.vectors @ pool.vectors[earlier] >= SAME_TOPIC_COSINE)
        )
        places = order[later[order]]
        of_one_chat = places[traits["session"][places] == traits["session"][places[:1]]]
        chosen = of_one_chat[: min(MAX_PROMOTED, MAX_PROMOTED_IN_ALL - len(promoted))]
        promoted.update(chosen.tolist())
        for step, place in enumerate(chosen[::-1], 1):
            totals[place] = max(totals[place], totals[earlier] + LEAD * step)
            topicality[place] = max(topicality[place], topicality[earlier])
    return scored(ranking.signals | {Signal.UPDATE: totals - ranking.totals}, topicality, weights)
