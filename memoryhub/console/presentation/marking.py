"""Text cut into pieces for a template to mark up. No HTML is made here, so escaping stays the template's job."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum

from memories.text.script import CJK
from memories.text.spans import Span

# A word, with the space before it. Chinese has no spaces, so each of its characters is one.
WORD = re.compile(rf"\s*(?:[^\W{CJK}]+|\S)|\s+")
# Matching takes quadratic time. Longer texts are shown as replaced whole.
MAX_DIFF_WORDS = 1500
CONTEXT_LENGTH = 200


class Highlight(StrEnum):
    PLAIN = "plain"
    ADDED = "added"
    REMOVED = "removed"
    QUOTED = "quoted"


@dataclass(frozen=True)
class TextRun:
    text: str
    mark: Highlight = Highlight.PLAIN


def word_diff(old: str, new: str) -> list[TextRun]:
    before, after = WORD.findall(old), WORD.findall(new)
    if max(len(before), len(after)) > MAX_DIFF_WORDS:
        return [TextRun(old, Highlight.REMOVED), TextRun(new, Highlight.ADDED)]
    pieces = []
    matcher = SequenceMatcher(None, list(map(str.strip, before)), list(map(str.strip, after)), autojunk=False)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        removed, added = "".join(before[old_start:old_end]), "".join(after[new_start:new_end])
        if change == "equal":
            pieces.append(TextRun(added))
            continue
        if removed[:1] == added[:1] == " ":
            pieces.append(TextRun(" "))
            removed, added = removed[1:], added[1:]
        pieces += [TextRun(removed, Highlight.REMOVED), TextRun(added, Highlight.ADDED)]
    return [piece for piece in pieces if piece.text]


def highlight(text: str, spans: Iterable[Span]) -> list[TextRun]:
    """The whole text, with the spans marked. They may overlap."""
    pieces, done = [], 0
    for span in sorted(spans, key=lambda span: span.start):
        start, end = max(span.start, done), max(span.end, done)
        pieces += [TextRun(text[done:start]), TextRun(text[start:end], Highlight.QUOTED)]
        done = end
    return [piece for piece in [*pieces, TextRun(text[done:])] if piece.text]


def excerpt(text: str, span: Span) -> list[TextRun]:
    """The span, marked, with a little of what stands around it."""
    start, end = max(0, span.start - CONTEXT_LENGTH), span.end + CONTEXT_LENGTH
    before = ("…" if start else "") + text[start : span.start]
    after = text[span.end : end] + ("…" if end < len(text) else "")
    return [
        piece for piece in (TextRun(before), TextRun(span.of(text), Highlight.QUOTED), TextRun(after)) if piece.text
    ]
