"""Of two statements on one matter, the later is the one to trust, even where no fact was drawn from either. Pure."""

import numpy as np

from memories.language.intent import Intent
from memories.policy.ranking import Weights
from memories.search.scan import Sheet
from retrieval.candidates import Pool
from retrieval.rank import Ranking, scored
from retrieval.signals import Signal
from retrieval.understand import Query

CONTESTED_PLACES = 3
# More than one, since a later chat returns to a matter in several turns, and any may hold the news.
LIFTED = 3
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
SAME_MATTER_COSINE = 0.35
LEAD = 0.01


def prefer_later(ranking: Ranking, pool: Pool, sheet: Sheet, query: Query, weights: Weights) -> Ranking:
    """Put the best later statements on the matter of each leading memory just ahead of it."""
    totals, topicality = ranking.totals.copy(), ranking.topicality.copy()
    traits, timely = sheet.traits[pool.rows], ranking.signals[Signal.TIME_WINDOW]
    scopes = [candidate.scope for candidate in pool.candidates]
    margin = next((points for intent, points in MARGINS.items() if intent in query.intents), USUAL_MARGIN)
    # The cross-encoder prefers the fuller statement, which is usually the first.
    unread = ranking.totals - weights.reranker * ranking.signals.get(Signal.RERANKER, 0)
    near_the_top = (ranking.totals > ranking.totals.max() - margin) | (unread > unread.max() - margin)
    order = np.argsort(-ranking.totals)
    for earlier in order[:CONTESTED_PLACES]:
        later = (
            near_the_top
            & (traits["said"] > traits["said"][earlier])
            & ((traits["session"] != traits["session"][earlier]) | (traits["session"] == 0))
            & (traits["speaker"] == traits["speaker"][earlier])
            & (traits["assistant"] == traits["assistant"][earlier])
            & np.array([scope == scopes[earlier] for scope in scopes])
            & (timely >= timely[earlier])
            & (pool.vectors @ pool.vectors[earlier] >= SAME_MATTER_COSINE)
        )
        places = order[later[order]]
        of_one_chat = places[traits["session"][places] == traits["session"][places[:1]]]
        for step, place in enumerate(of_one_chat[:LIFTED][::-1], 1):
            totals[place] = max(totals[place], totals[earlier] + LEAD * step)
            topicality[place] = max(topicality[place], topicality[earlier])
    return scored(ranking.signals | {Signal.UPDATE: totals - ranking.totals}, topicality, weights)
