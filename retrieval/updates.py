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
# How many points a later statement may trail by. An update is often terse ("I'm up to 19 now"), so where the query
# asks for something that changes, it may trail by more.
MARGIN, MARGIN_FOR_WHAT_CHANGES = 2.0, 5.0
SAME_MATTER_COSINE = 0.35
LEAD = 0.01


def prefer_later(ranking: Ranking, pool: Pool, sheet: Sheet, query: Query, weights: Weights) -> Ranking:
    """Put the best later statement on the matter of each leading memory just ahead of it."""
    totals, topicality = ranking.totals.copy(), ranking.topicality.copy()
    traits, timely = sheet.traits[pool.rows], ranking.signals[Signal.TIME_WINDOW]
    near_the_top = ranking.totals > ranking.totals.max() - _margin(query.intents)
    for earlier in np.argsort(-ranking.totals)[:CONTESTED_PLACES]:
        later = (
            near_the_top
            & (traits["said"] > traits["said"][earlier])
            & ((traits["session"] != traits["session"][earlier]) | (traits["session"] == 0))
            & (traits["speaker"] == traits["speaker"][earlier])
            & (traits["assistant"] == traits["assistant"][earlier])
            & (timely >= timely[earlier])
            & (pool.vectors @ pool.vectors[earlier] >= SAME_MATTER_COSINE)
        )
        if later.any():
            best = np.argmax(np.where(later, ranking.totals, -np.inf))
            totals[best] = max(totals[best], totals[earlier] + LEAD)
            topicality[best] = max(topicality[best], topicality[earlier])
    return scored(ranking.signals | {Signal.UPDATE: totals - ranking.totals}, topicality, weights)


def _margin(intents: frozenset[Intent]) -> float:
    if Intent.EARLIER in intents:
        return 0
    if intents & {Intent.AMOUNT, Intent.PRESENT}:
        return MARGIN_FOR_WHAT_CHANGES
    return 0 if intents & {Intent.ADVICE, Intent.WHEN} else MARGIN
