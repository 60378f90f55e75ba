"""An observation in batches, each small enough for one request to an LLM and one short transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from memories.extraction.gate import BARRED_ROLES
from memories.parts import Part
from memories.text.sentences import split_sentences
from memories.text.steps import numbered_lists

BATCH_CHARS = 4000
BATCH_PIECES = 40
# The end of an assistant's message holds the question that the user's next one answers.
CONTEXT_CHARS = 300


class Place(NamedTuple):
    """A place in the text, not a count of batches: deleting a memory between two runs changes where they end."""

    part: int = 0
    offset: int = 0


@dataclass(frozen=True, slots=True)
class Piece:
    """A part, or a stretch of a long one. `part` holds the stretch's text alone."""

    place: Place
    part: Part


def next_batch(parts: Sequence[Part], place: Place) -> tuple[list[Piece], Place]:
    """The pieces from this place on, and where the next batch begins. Only a batch's last piece can be a cut one."""
    pieces: list[Piece] = []
    size = 0
    while place.part < len(parts) and len(pieces) < BATCH_PIECES:
        part = parts[place.part]
        rest = part.text[place.offset :]
        size += min(len(rest), CONTEXT_CHARS) if part.role in BARRED_ROLES else len(rest)
        if size > BATCH_CHARS:
            if pieces:
                break
            length = _before_a_list(rest[: 2 * BATCH_CHARS], _whole_sentences(rest[:BATCH_CHARS]))
            return [Piece(place, replace(part, text=rest[:length]))], Place(place.part, place.offset + length)
        pieces.append(Piece(place, replace(part, text=rest)))
        place = Place(place.part + 1)
    return pieces, place


def _before_a_list(text: str, cut: int) -> int:
    """The cut, moved to the start of a numbered list that it would fall into."""
    return next((one.span.start for one in numbered_lists(text) if 0 < one.span.start < cut < one.span.end), cut)


def _whole_sentences(text: str) -> int:
    sentences = split_sentences(text)
    return sentences[-1].start if len(sentences) > 1 else len(text)
