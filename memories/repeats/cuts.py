"""Redacting spans of text. Pure functions."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple
from uuid import UUID

from memories.models import Candidate, Evidence
from memories.text.spans import Span
from memories.text.speech import is_filler
from memories.text.terms import terms

# The columns of evidence and of a candidate that make a `Cut`.
PLACE = ("observation_id", "part", "start", "end")
# Indentation follows a line break, and so is no gap.
_GAP = re.compile(r"(?<=\S) {2,}")


class Cut(NamedTuple):
    """A span to redact, in one part of an observation."""

    observation: UUID
    part: int
    start: int
    end: int


class RedactedSpans:
    """Cuts, indexed by observation and part."""

    def __init__(self, cuts: Iterable[Cut]) -> None:
        self.spans: dict[tuple[UUID | None, int], list[Span]] = defaultdict(list)
        for cut in cuts:
            self.spans[cut.observation, cut.part].append(Span(cut.start, cut.end))
        self.observations = {observation for observation, _ in self.spans if observation}
        for spans in self.spans.values():
            spans.sort(key=lambda span: span.start)
        # For each span, the furthest end so far. A long message has thousands of spans, and as many quotes.
        self._reach = {part: list(accumulate((span.end for span in spans), max)) for part, spans in self.spans.items()}

    def overlap(self, cut: Cut) -> bool:
        return bool(self._overlapping((cut.observation, cut.part), Span(cut.start, cut.end)))

    def within(self, row: Evidence | Candidate) -> list[Span]:
        """The spans that overlap the row's span, with offsets relative to its start."""
        return [span.shifted(-row.start) for span in self._overlapping((row.observation_id, row.part), row.span)]

    def _overlapping(self, part: tuple[UUID | None, int], wanted: Span) -> list[Span]:
        spans = self.spans.get(part, [])
        first = bisect_right(self._reach.get(part, ()), wanted.start)
        end = bisect_left(spans, wanted.end, key=lambda span: span.start)
        return list(filter(wanted.overlaps, spans[first:end]))


def blanked(text: str, spans: Iterable[Span]) -> str:
    """Replace the spans with spaces, which keeps all other offsets valid."""
    characters = list(text)
    for span in spans:
        start, end = max(span.start, 0), min(span.end, len(text))
        characters[start:end] = " " * (end - start)
    return "".join(characters)


def taken(text: str, spans: Iterable[Span]) -> list[str]:
    return [text[max(span.start, 0) : span.end] for span in spans]


def closed_up(text: str) -> str:
    """Collapse the gaps and remove the leading punctuation that a redaction left."""
    return _GAP.sub(" ", text.strip().lstrip(",，、;；").lstrip())


def says_something(text: str) -> bool:
    return not is_filler(closed_up(text))


def restates(text: str, deleted: Iterable[str]) -> bool:
    """Whether the text says all that a deleted one did, or nothing beyond it."""
    own = set(terms(text))
    return any(own <= other or own >= other for other in map(set, map(terms, deleted)))
