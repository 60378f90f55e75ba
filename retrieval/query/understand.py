"""Analyses a query: its terms, its time window, and the kind of answer that it wants. Pure."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from memories.text.intent import REQUEST, Intent, intents_of
from memories.text.lexicon import asking
from memories.text.sentences import split_sentences
from memories.text.speech import is_filler, is_question
from memories.text.terms import fold, keywords, terms
from memories.text.times.phrases import find_times

# The weight of the rest of a long query, beside 1 for the sentence that asks.
CONTEXT_MEANING, CONTEXT_TERM = 1.0, 0.3
REPEATED_TERM_POWER = 0.5
# The same for what a short query is widened with.
WIDENING_MEANING, WIDENING_TERM = 1.0, 0.3
FOLLOW_UP_KEYWORDS = 2
# These hold for a whole query wherever in it they are said.
CARRIED_INTENTS = frozenset({Intent.ADVICE, Intent.ASSISTANT_SAID})
# Bounds on the work that one query can cause.
MAX_PASSAGE_CHARS = 600
MAX_TERMS = 96

_LABEL = re.compile(r"^[ \t]*[<\[【*]{0,2}(\w[\w .'-]{0,30}?)[>\]】*]{0,2}[ \t]*[:：][ \t*]*", re.MULTILINE)
_QUOTES = ' \t\r\n"“”'


@dataclass(frozen=True)
class Query:
    text: str
    # The sentence that asks; for a query of one sentence, all of it.
    focus: str
    # The texts whose vectors, so weighted, add up to the query's.
    passages: tuple[tuple[str, float], ...]
    terms: dict[str, float]
    intents: frozenset[Intent]
    window: tuple[datetime, datetime] | None
    widened_with: tuple[str, ...] = ()

    @property
    def needs_memory(self) -> bool:
        return not is_filler(self.text)

    @property
    def is_vague(self) -> bool:
        """It asks for something and does not say what: "recommend one", "推荐一个"."""
        return len(self.terms) < MAX_TERMS and not self.window and not terms(REQUEST.sub(" ", fold(self.text)))

    @property
    def is_task(self) -> bool:
        """It asks for something to be done or advised, not for something to be told."""
        return Intent.ADVICE in self.intents or not is_question(self.focus)

    @property
    def is_follow_up(self) -> bool:
        """It refers to what was just said, as in "and how old is she?" or "is it far?"."""
        return Intent.BACK_REFERENCE in self.intents and len(keywords(self.text)) <= FOLLOW_UP_KEYWORDS


def understand(text: str, now: datetime) -> Query:
    focus, whole = (part[-MAX_PASSAGE_CHARS:] for part in _as_transcript(text) or _as_prose(text))
    passages = ((focus, 1.0),) if whole == focus else ((focus, 1.0), (whole, CONTEXT_MEANING))

    weights = {term: CONTEXT_TERM * count**REPEATED_TERM_POWER for term, count in Counter(terms(text)).items()}
    weights |= {term: weights.get(term, 0) + 1 - CONTEXT_TERM for term in terms(focus)}
    times = find_times(focus, now)
    return Query(
        text=text,
        focus=focus,
        passages=passages,
        terms=dict(Counter(weights).most_common(MAX_TERMS)),
        intents=intents_of(focus) | (intents_of(whole) & CARRIED_INTENTS),
        window=(min(time.start for time in times), max(time.end for time in times)) if times else None,
    )


def widen(query: Query, texts: Sequence[str]) -> Query:
    """Expand the query with these texts. If they are too long, their end is kept."""
    if not texts:
        return query
    context = " ".join(texts)[-MAX_PASSAGE_CHARS:]
    return replace(
        query,
        passages=(*query.passages, (context, WIDENING_MEANING * (1 + query.is_vague))),
        terms=dict.fromkeys(terms(context)[-MAX_TERMS:], WIDENING_TERM) | query.terms,
        widened_with=tuple(texts),
    )


def _as_prose(text: str) -> tuple[str, str]:
    """The sentence that asks, and the whole. People lead up to their question."""
    sentences = [span.of(text) for span in split_sentences(text)]
    sentences = [sentence for sentence in sentences if not is_filler(sentence)] or [text]
    return sentences[-1], " ".join(sentences)


def _as_transcript(text: str) -> tuple[str, str] | None:
    """The user's last turn, and all the turns; both under the user's name, where the transcript gives one."""
    _, *pieces = _LABEL.split(text)
    turns = [(label, said.strip(_QUOTES)) for label, said in zip(pieces[::2], pieces[1::2], strict=True)]
    of_user = [(label, said) for label, said in turns if fold(label) not in asking.ASSISTANT_NAMES]
    takes_turns = len(of_user) < len(turns) or len(dict(turns)) < len(turns)
    if not (of_user and takes_turns):
        return None
    label, last = next((turn for turn in reversed(of_user) if not is_filler(turn[1])), of_user[-1])
    name = "" if fold(label) in asking.USER_NAMES else f"{label}: "
    return name + last, name + " ".join(said for _, said in turns)
