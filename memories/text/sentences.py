"""Sentence boundaries that leave code, links and list items whole."""

import re
from collections.abc import Iterator

import sentencex

from memories.text.lexicon import en
from memories.text.spans import Span

MAX_SENTENCE_CHARS = 400
MAX_VERBATIM_CHARS = 2000
# sentencex takes quadratic time on some input, so it never sees more than this at once.
_WINDOW_CHARS = 2000
# A line at least this long that stops in mid-sentence was wrapped by an editor.
_WRAPPED_LINE_CHARS = 55

_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
# Hidden from sentencex: links, inline code, the number of a list item, and the half characters that it cannot read.
_VERBATIM = re.compile(
    r"(?:https?://|www\.)[!#-;=?-~]*[\w/=#-]|`[^`\n]{1,200}`|^ {0,8}\d{1,3}\.(?= )|[\ud800-\udfff]",
    re.ASCII | re.MULTILINE,
)
_FALSE_ABBREVIATION = re.compile(
    rf"\b(?:{'|'.join(en.NOT_ABBREVIATIONS)})(?=\.\s+[^\d\s])|\b(?:[A-Z]\.)?[A-Z](?=\. (?:I|My|We)\b(?!\.))"
)
_LINE_BREAK = re.compile(rf"\n(?:(?<![^\n]{{{_WRAPPED_LINE_CHARS}}}[a-z,]\n)|(?![A-Za-z]))\s*")
_CUTS = tuple(
    re.compile(f"(?s).*{mark}") for mark in (r"\n", r"(?:[.!?]\s|[。！？])", r"(?:[;:,]\s|[；：，、])", r"\s")
)
_UNBROKEN = re.compile(r"[!-~]*")


def split_sentences(text: str) -> list[Span]:
    """Stripped spans in order, with only white space between them. A fenced code block counts as a sentence."""
    blanked = _FALSE_ABBREVIATION.sub(_blank_out, _VERBATIM.sub(_blank_out, text))
    spans: list[Span] = []
    position = 0
    for code in _FENCED.finditer(text):
        spans += _prose(blanked, Span(position, code.start()))
        spans += _bounded(blanked, Span(*code.span()), MAX_VERBATIM_CHARS)
        position = code.end()
    spans += _prose(blanked, Span(position, len(text)))
    stripped = (span.stripped(text) for span in spans)
    return [span for span in stripped if span.start < span.end]


def last_break(text: str, start: int, end: int) -> int | None:
    """Where the last line ends in this range; failing that the last sentence, clause or word."""
    return next((found.end() for pattern in _CUTS if (found := pattern.match(text, start, end))), None)


def _blank_out(found: re.Match[str]) -> str:
    return "_" * len(found[0])


def _prose(text: str, span: Span) -> Iterator[Span]:
    for line in _lines(text, span):
        for window in _bounded(text, line, _WINDOW_CHARS):
            for sentence in _sentences(text, window):
                yield from _bounded(text, sentence, MAX_SENTENCE_CHARS)


def _lines(text: str, span: Span) -> Iterator[Span]:
    start = span.start
    for found in _LINE_BREAK.finditer(text, span.start, span.end):
        yield Span(start, found.start())
        start = found.end()
    yield Span(start, span.end)


def _sentences(text: str, window: Span) -> Iterator[Span]:
    # The English rules know Chinese punctuation too, and chat mixes the two.
    start = window.start
    for boundary in sentencex.get_sentence_boundaries("en", window.of(text))[:-1]:
        end = window.start + boundary["end_index"]
        if start < end <= window.end:
            yield Span(start, end)
            start = end
    yield Span(start, window.end)


def _bounded(text: str, span: Span, limit: int) -> Iterator[Span]:
    start = span.start
    while span.end - start > limit:
        end = _cut(text, start, limit, span.end)
        yield Span(start, end)
        start = end
    yield Span(start, span.end)


def _cut(text: str, start: int, limit: int, end: int) -> int:
    """The strongest break in the last three quarters of the allowance; failing that, the end of a link or a hash."""
    if cut := last_break(text, start + limit // 4, start + limit):
        return cut
    run = _UNBROKEN.match(text, start + limit, min(end, start + MAX_VERBATIM_CHARS))
    return run.end() if run else start + limit
