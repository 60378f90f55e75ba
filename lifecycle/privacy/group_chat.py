"""One speaker's lines, where a single message holds a group chat with a name in front of each line."""

import re
from collections.abc import Iterator

from django.db.models import QuerySet

from memories.models import Observation
from memories.repeats.cuts import Cut
from memories.repeats.passages import passages_holding
from memories.text.spans import Span
from memories.vocabulary import Role

# Two spaces may be all that is left of a deleted sentence.
_SENTENCE_START = r"(?<=[.!? ] )|(?<=[。！？])"
# Brackets, or a date and a time, on either side of the name.
_DECORATION = r"(?:[^\w\n]|\d|[AP]M\b){0,30}?"
# Not the one within a time. The words may begin on the next line.
_COLON = r"(?!(?<=\d):\d)[:：]\n?"
_NEXT_LINE = re.compile(rf"\n|(?:{_SENTENCE_START})\w{{1,40}}[:：]")


def lines_of(speaker: str, observations: QuerySet[Observation]) -> Iterator[Cut]:
    """Only in messages that name no speaker themselves, since only those can state another speaker's facts."""
    for passage in passages_holding(observations, [speaker]):
        if passage.role == Role.USER and not passage.speaker:
            yield from map(passage.cut, labelled_lines(speaker, passage.text))


def labelled_lines(speaker: str, text: str) -> Iterator[Span]:
    """Each runs from the name to the end of the line, or to the next name that opens a sentence."""
    label = rf"(?:^|{_SENTENCE_START}|(?<=\] )){_DECORATION}(?<!\w){re.escape(speaker)}(?!\w){_DECORATION}{_COLON}"
    for found in re.finditer(label, text, re.MULTILINE):
        following = _NEXT_LINE.search(text, found.end())
        yield Span(found.start(), following.start() if following else len(text)).stripped(text)
