"""The named signals that can be worked out for every memory of a subject at once. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

import numpy as np

from memories.search.scan import ScanResult
from memories.search.traits import code_of, codes_of, day_of
from memories.text.intent import Intent
from memories.text.terms import terms
from retrieval.query.understand import Query
from retrieval.ranking.matching import Values, holders, match_meaning, match_time, match_words
from retrieval.ranking.turns import lay_out


class Signal(StrEnum):
    """Each has a weight of the same name in the policy, which says what it means."""

    SIMILARITY = "similarity"
    BM25 = "bm25"
    KEYWORDS = "keywords"
    LINK = "link"
    BEARING = "bearing"
    SPEAKER = "speaker"
    ENTITY = "entity"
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
    USEFULNESS = "usefulness"
    OUTDATED = "outdated"
    RERANKER = "reranker"


Signals = dict[Signal, Values]

# The weight of BM25, beside 1 for similarity, in a turn's combined match.
WORDS_IN_MATCH = 0.45
LATER_NAMED_SPEAKER = 0.6
# For having a named speaker's name, which neither the words nor the meaning of the query then hold.
SPOKEN_OF = 0.25
# What puts a memory on topic beside its own meaning: the question that it answers, the query's words and time, and,
# for someone who asks for advice, being a fact about them, above all one that advice must respect.
TOPICAL_REPLY, TOPICAL_WORDS, TOPICAL_TIME, TOPICAL_FACT, TOPICAL_STANDING = 0.8, 0.5, 0.2, 0.13, 0.05
# An alias stands in for the query's words that the memory lacks.
TOPICAL_ENTITY = 0.25
# A rule or a lesson bears on a task in ways that no embedder sees, so each is nearly on topic from the start. It
# gets only this share of the `standing` signal, since a team may have more of them than a recall has room for.
TOPICAL_DIRECTIVE, DIRECTIVE_STANDING = 0.2, 0.5


@dataclass(frozen=True)
class Measured:
    signals: Signals
    # How likely the memory is to be on the query's topic at all, on the scale of a cosine.
    topicality: Values


def measure(
    scanned: ScanResult,
    query: Query,
    speakers: Sequence[str],
    entity: Values,
    baseline: float,
    now: datetime,
    half_life_days: float,
) -> Measured:
    traits, intents = scanned.traits, query.intents
    # A name says who spoke. As a word it would find the people who address them.
    names = set(terms(" ".join(speakers)))
    words = match_words(scanned, {term: weight for term, weight in query.terms.items() if term not in names})
    similarity = match_meaning(scanned, baseline, words)
    said_then, meant_then = match_time(scanned, query.window)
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
    directive = traits["directive"] & query.is_task
    freshness = 0.5 ** (np.maximum(day_of(now) - traits["said"], 0) / half_life_days)
    signals = {
        Signal.SIMILARITY: similarity,
        # Words add what the meaning has missed. Those of a request for advice find other requests.
        Signal.BM25: words.bm25 * (1 - similarity.clip(0, 1)) * (Intent.ADVICE not in intents),
        Signal.KEYWORDS: turns.words_nearby(words),
        Signal.SPEAKER: np.maximum(_named(traits["speaker"], speakers), SPOKEN_OF * holders(scanned, codes_of(names))),
        Signal.ENTITY: entity,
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
        Signal.STANDING: np.maximum(standing, DIRECTIVE_STANDING * directive),
        # A temporary state starts level with the rest and sinks; a query about now lifts whatever is fresh.
        Signal.RECENCY: (freshness - 1) * traits["passing"] + freshness * (Intent.PRESENT in intents),
    }
    topicality = (
        np.maximum(similarity, TOPICAL_REPLY * turns.at(-1, turns.best(similarity) * asks))
        + TOPICAL_WORDS * words.coverage
        + TOPICAL_TIME * then
        + TOPICAL_ENTITY * entity * (1 - words.coverage)
        + np.maximum(
            TOPICAL_FACT * (advising + query.is_vague) * ~traits["episode"] + TOPICAL_STANDING * standing,
            TOPICAL_DIRECTIVE * directive,
        )
    )
    return Measured(signals, topicality)


def _named(codes: Values, speakers: Sequence[str]) -> Values:
    """How strongly the query names each memory's speaker. The first name counts most."""
    named = np.zeros(len(codes))
    for place, speaker in enumerate(speakers):
        named[codes == code_of(speaker)] = LATER_NAMED_SPEAKER if place else 1
    return named
