"""Finds numbered lists by their markup, in any language. Pure."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from memories.text.sentences import split_sentences
from memories.text.spans import Span

MIN_STEPS = 3
MAX_STEP_CHARS = 1500
MAX_TITLE_CHARS = 300
# A line as short as "Steps:" does not say what they are for.
BARE_LABEL_CHARS = 12

_NUMERALS = "一二三四五六七八九十"
_NUMBER = rf"(?P<number>\d{{1,2}}|十?[{_NUMERALS}])(?P<closer>[.)、:：）．](?!\d)|步)"
# Before the number: Markdown, and one word such as "Step".
_AT_LINE_START = re.compile(
    rf"^(?P<opener>[ \t#*(（-]{{0,12}}(?:[^\W\d_{_NUMERALS}]{{1,10}} ?)?){_NUMBER}", re.MULTILINE
)
_WITHIN_A_LINE = re.compile(rf"(?<![^\s:：,，;；。])(?P<opener>[(（第]?){_NUMBER}")
# The rest of the line, then indented lines and fenced code.
_LAST_STEP = re.compile(r".*(?:\n+[ \t]*```(?s:.*?)```|\n+[ \t]+\S.*)*")
_HEADING = re.compile(r"^#.*", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class NumberedList:
    # What introduces it, which may be empty; and each step without its number.
    title: Span
    steps: tuple[Span, ...]

    @property
    def span(self) -> Span:
        return Span(self.title.start, self.steps[-1].end)

    @property
    def body(self) -> Span:
        return Span(self.steps[0].start, self.steps[-1].end)


def numbered_lists(text: str) -> list[NumberedList]:
    """In order, and none overlaps another. A list within a step is part of that step."""
    by_line = [(run, _end_of_block(text, run[-1].end())) for run in _runs(_AT_LINE_START.finditer(text))]
    inline = [
        (run, _end_of_sentence(text, run[-1].end()))
        for line in re.finditer(".+", text)
        for run in _runs(_WITHIN_A_LINE.finditer(text, *line.span()))
    ]
    found, free_from = [], 0
    for run, end in sorted(by_line + inline, key=lambda pair: pair[0][0].start()):
        if run[0].start() >= free_from:
            steps = [*(Span(one.end(), after.start()) for one, after in pairwise(run)), Span(run[-1].end(), end)]
            title = _title(text, free_from, run[0].start())
            found.append(NumberedList(title, tuple(step.stripped(text) for step in steps)))
            free_from = end
    return found


def _runs(markers: Iterable[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    """Markers of one style that count up from one."""
    runs: list[list[re.Match[str]]] = []
    by_style: dict[tuple[str, str], list[re.Match[str]]] = {}
    for marker in markers:
        style, number = (marker["opener"].casefold(), marker["closer"]), _value(marker["number"])
        run = by_style.get(style, [])
        if number == 1:
            runs.append([marker])
            by_style[style] = runs[-1]
        elif run and number == len(run) + 1 and marker.start() - run[-1].end() <= MAX_STEP_CHARS:
            run.append(marker)
    return (run for run in runs if len(run) >= MIN_STEPS)


def _value(number: str) -> int:
    return int(number) if number.isdecimal() else sum(_NUMERALS.index(numeral) + 1 for numeral in number)


def _end_of_block(text: str, start: int) -> int:
    block = _LAST_STEP.match(text, start, start + MAX_STEP_CHARS)
    return block.end() if block else start


def _end_of_sentence(text: str, start: int) -> int:
    sentences = split_sentences(text[start : start + MAX_STEP_CHARS])
    return start + sentences[0].end if sentences else start


def _title(text: str, earliest: int, end: int) -> Span:
    """The sentence before the list, and back to a heading just above it."""
    start = max(earliest, end - MAX_TITLE_CHARS)
    sentences = [sentence.shifted(start) for sentence in split_sentences(text[start:end])]
    if not sentences:
        return Span(end, end)
    is_bare = len(sentences[-1].of(text)) <= BARE_LABEL_CHARS and "\n" in text[start : sentences[-1].start]
    headings = [heading.start() for heading in _HEADING.finditer(text, start, end)]
    return Span(headings[-1] if headings else sentences[-2:][0 if is_bare else -1].start, sentences[-1].end)
