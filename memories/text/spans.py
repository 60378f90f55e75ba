from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, order=True, slots=True)
class Span:
    """A half-open range of code points in a text."""

    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def shifted(self, offset: int) -> "Span":
        return Span(self.start + offset, self.end + offset)

    def without(self, others: Iterable["Span"]) -> list["Span"]:
        """The stretches of this span that none of the others covers, in order."""
        kept, position = [], self.start
        for other in sorted(filter(self.overlaps, others)):
            kept.append(Span(position, other.start))
            position = max(position, other.end)
        return [span for span in (*kept, Span(position, self.end)) if span.start < span.end]

    def stripped(self, text: str) -> "Span":
        """The same span without the white space at its ends."""
        inside = self.of(text)
        start = self.start + len(inside) - len(inside.lstrip())
        return Span(start, start + len(inside.strip()))
