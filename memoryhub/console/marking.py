"""Text cut into pieces for a template to mark up. No HTML is made here, so escaping stays the template's job."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum

from memories.language.script import CJK
from memories.language.spans import Span

# Chinese has no spaces, so each of its characters is a word.
WORD = re.compile(rf"[^\W{CJK}]+|\s+|.")
# Matching takes quadratic time. Longer texts are shown as replaced whole.
MAX_DIFF_WORDS = 1500
CONTEXT_LENGTH = 200


class Mark(StrEnum):
    PLAIN = "plain"
    ADDED = "added"
    REMOVED = "removed"
    QUOTED = "quoted"


@dataclass(frozen=True)
class Piece:
    text: str
    mark: Mark = Mark.PLAIN


def word_diff(old: str, new: str) -> list[Piece]:
    before, after = WORD.findall(old), WORD.findall(new)
    if max(len(before), len(after)) > MAX_DIFF_WORDS:
        return [Piece(old, Mark.REMOVED), Piece(new, Mark.ADDED)]
    pieces = []
    matcher = SequenceMatcher(str.isspace, before, after, autojunk=False)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        removed, added = "".join(before[old_start:old_end]), "".join(after[new_start:new_end])
        pieces += [Piece(added)] if change == "equal" else [Piece(removed, Mark.REMOVED), Piece(added, Mark.ADDED)]
    return [piece for piece in pieces if piece.text]


def highlight(text: str, spans: Iterable[Span]) -> list[Piece]:
    """The whole text, with the spans marked. They may overlap."""
    pieces, done = [], 0
    for span in sorted(spans, key=lambda span: span.start):
        start, end = max(span.start, done), max(span.end, done)
        pieces += [Piece(text[done:start]), Piece(text[start:end], Mark.QUOTED)]
        done = end
    return [piece for piece in [*pieces, Piece(text[done:])] if piece.text]


def excerpt(text: str, span: Span) -> list[Piece]:
    """The span, marked, with a little of what stands around it."""
    start, end = max(0, span.start - CONTEXT_LENGTH), span.end + CONTEXT_LENGTH
    before = ("…" if start else "") + text[start : span.start]
    after = text[span.end : end] + ("…" if end < len(text) else "")
    return [piece for piece in (Piece(before), Piece(span.of(text), Mark.QUOTED), Piece(after)) if piece.text]
