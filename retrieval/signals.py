"""The named signals that can be worked out for every memory of a subject at once. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

import numpy as np

from memories.language.intent import Intent
from memories.language.terms import terms
from memories.search.scan import Sheet
from memories.search.traits import code_of, day_of
from retrieval.matching import Values, match_meaning, match_time, match_words
from retrieval.turns import lay_out
from retrieval.understand import Query


class Signal(StrEnum):
    """Each has a weight of the same name in the policy, which says what it means."""

    SIMILARITY = "similarity"
    BM25 = "bm25"
    KEYWORDS = "keywords"
    LINK = "link"
    DISTINCTNESS = "distinctness"
    SPEAKER = "speaker"
    REPLY = "reply"
    NEIGHBOURS = "neighbours"
    SESSION = "session"
    TIME_WINDOW = "time_window"
    TIME_MEANT = "time_meant"
    ANSWER_FORM = "answer_form"
    STATEMENT = "statement"
    QUESTION = "question"
    OPENING = "opening"
    ASSISTANT = "assistant"
    FACT = "fact"
    STANDING = "standing"
    RECENCY = "recency"
    UPDATE = "update"
    DERIVED = "derived"
    CONFIDENCE = "confidence"
    SCOPE = "scope"
    SENTIMENT = "sentiment"
    USEFULNESS = "usefulness"
    OUTDATED = "outdated"
    RERANKER = "reranker"


Signals = dict[Signal, Values]

# How words count beside meaning where one figure must say how well a turn matches.
WORDS_IN_MATCH = 0.45
LATER_NAMED_SPEAKER = 0.6
# What puts a memory on topic beside its own meaning: the question that it answers, the query's words and time, and,
# for someone who asks for advice, being a fact about them, above all one that binds.
TOPICAL_REPLY, TOPICAL_WORDS, TOPICAL_TIME, TOPICAL_FACT, TOPICAL_STANDING = 0.8, 0.5, 0.2, 0.13, 0.05


@dataclass(frozen=True)
class Measured:
    signals: Signals
    # How much speaks for the memory being on the query's topic at all, on the scale of a cosine.
    topicality: Values


def measure(
    sheet: Sheet, query: Query, speakers: Sequence[str], baseline: float, now: datetime, half_life_days: float
) -> Measured:
    traits, intents = sheet.traits, query.intents
    # A name says who spoke. As a word it would find the people who address them.
    names = set(terms(" ".join(speakers)))
    words = match_words(sheet, {term: weight for term, weight in query.terms.items() if term not in names})
    similarity = match_meaning(sheet, baseline, words)
    said_then, meant_then = match_time(sheet, query.window)
    then = np.maximum(said_then, meant_then)

    turns = lay_out(traits)
    match = np.maximum(similarity + WORDS_IN_MATCH * words.bm25, 0)
    by_turn = turns.best(match)
    asks = turns.best(traits["asking"].astype(float)) > 0
    asked = turns.at(-1, by_turn * asks)
    nearby = np.maximum(turns.at(-2, by_turn), turns.at(1, by_turn))

    by_user = ~traits["assistant"]
    dated = ~np.isnan(traits["meant_from"])
    has_form = (dated & (Intent.WHEN in intents)) | (traits["numeric"] & (Intent.AMOUNT in intents))
    advising = Intent.ADVICE in intents or query.is_vague
    standing = 1.0 * (traits["binding"] & advising)
    freshness = 0.5 ** (np.maximum(day_of(now) - traits["said"], 0) / half_life_days)
    signals = {
        Signal.SIMILARITY: similarity,
        Signal.BM25: words.bm25,
        Signal.KEYWORDS: turns.words_nearby(words),
        Signal.SPEAKER: _named(traits["speaker"], speakers),
        Signal.REPLY: np.maximum(asked - match, 0),
        Signal.NEIGHBOURS: np.maximum(nearby - match, 0),
        Signal.SESSION: turns.session_best(match),
        Signal.TIME_WINDOW: then,
        Signal.TIME_MEANT: meant_then,
        Signal.ANSWER_FORM: 1.0 * (has_form & by_user),
        Signal.STATEMENT: 1.0 * (traits["personal"] & by_user),
        Signal.QUESTION: traits["asking"].astype(float),
        Signal.OPENING: 1.0 * turns.opens_session,
        Signal.ASSISTANT: 1.0 * (traits["assistant"] & (Intent.ASSISTANT_SAID not in intents)),
        Signal.FACT: 1.0 * ~traits["episode"],
        Signal.STANDING: standing,
        # A passing state starts level with the rest and sinks; a query about now lifts whatever is fresh.
        Signal.RECENCY: (freshness - 1) * traits["passing"] + freshness * (Intent.PRESENT in intents),
        Signal.SENTIMENT: traits["sentiment"].astype(float) * query.sentiment,
    }
    topicality = (
        np.maximum(similarity, TOPICAL_REPLY * turns.at(-1, turns.best(similarity) * asks))
        + TOPICAL_WORDS * words.coverage
        + TOPICAL_TIME * then
        + TOPICAL_FACT * (advising + query.is_vague) * ~traits["episode"]
        + TOPICAL_STANDING * standing
    )
    return Measured(signals, topicality)


def _named(codes: Values, speakers: Sequence[str]) -> Values:
    """The first name in a question is usually whom it is about."""
    named = np.zeros(len(codes))
    for place, speaker in enumerate(speakers):
        named[codes == code_of(speaker)] = LATER_NAMED_SPEAKER if place else 1
    return named
