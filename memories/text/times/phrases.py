"""The days that a text speaks of, resolved against when it was said and never against the clock."""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import MAXYEAR, MINYEAR, datetime, time

from memories.text.spans import Span
from memories.text.times import chinese, english
from memories.text.times.periods import Moment, NamedPeriod

_TENSE_REACH_CHARS = 80
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
# One character for one, so that spans hold in the original.
_PLAIN = str.maketrans(
    string.ascii_uppercase + "０１２３４５６７８９’\u00a0後個這週禮節鐘時過來幾",
    string.ascii_lowercase + "0123456789' 后个这周礼节钟时过来几",
)


@dataclass(frozen=True, slots=True)
class TimePhrase:
    """Whole days in the reference's offset; the end is exclusive."""

    span: Span
    start: datetime
    end: datetime


def find_times(text: str, reference: datetime) -> list[TimePhrase]:
    """Phrases in order; of two that overlap, the one that starts first, then the longer. Habits name no date."""
    phrases: list[TimePhrase] = []
    found = sorted(_periods(text.translate(_PLAIN), reference), key=lambda pair: (pair[0].start, -pair[0].end))
    for span, period in found:
        if not phrases or phrases[-1].span.end <= span.start:
            start, end = (datetime.combine(day, time(), reference.tzinfo) for day in (period.start, period.end))
            phrases.append(TimePhrase(span, start, end))
    return phrases


def _periods(text: str, reference: datetime) -> Iterator[tuple[Span, NamedPeriod]]:
    for pattern, resolve in english.RULES if text.isascii() else english.RULES + chinese.RULES:
        for found in pattern.finditer(text):
            span = Span(*found.span())
            try:
                period = resolve(found, Moment(reference, _looks_ahead(text, span)))
            except (ValueError, OverflowError):
                continue  # 31 February, 9999 years ago
            # The calendar's first and last years overflow when they are moved to another offset.
            if period and period.start.year > MINYEAR and period.end.year < MAXYEAR:
                yield span, period


def _looks_ahead(text: str, span: Span) -> bool:
    before = _SENTENCE_END.split(text[max(0, span.start - _TENSE_REACH_CHARS) : span.start])[-1]
    sentence = before + _SENTENCE_END.split(text[span.start : span.end + _TENSE_REACH_CHARS])[0]
    return bool(english.AHEAD.search(sentence) or chinese.AHEAD.search(sentence))
