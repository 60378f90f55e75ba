"""Reading the labelled examples. data/README.md describes the format."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from memories.extraction.local.encoding import ChatContext
from memories.extraction.local.labels import Act, Change, Mark
from memories.resolution.relations.relation import FactPair, Label
from memories.text.spans import Span
from memories.vocabulary import About, FactType, Topic

DATA = Path(__file__).parent / "data"
# One example in this many is held out for validation.
VALIDATION_EVERY = 20

_MARKUP = re.compile(r"\[\[([a-z_ ]+)\||\]\]|\{\{(?:([a-z_]+):)?|\}\}|<<|>>|@@")
_OPENING = {"{{": Mark.VALUE, "<<": Mark.MENTION, "@@": Mark.SPEAKER}
_CLOSING = {"}}": Mark.VALUE, ">>": Mark.MENTION, "@@": Mark.SPEAKER}


@dataclass(frozen=True)
class LabelledSpan:
    span: Span
    type: FactType
    topic: Topic
    about: About
    change: Change


@dataclass(frozen=True)
class LabelledMessage:
    language: str
    text: str
    context: ChatContext
    act: Act
    spans: tuple[LabelledSpan, ...] = ()
    marks: tuple[tuple[Mark, Span], ...] = ()
    # Of a request to forget.
    topic: Topic | None = None
    # Nothing is known but that the whole text states a fact.
    is_bare_fact: bool = False
    # The marked values that answer another topic than their span's.
    side_values: tuple[tuple[Topic, Span], ...] = ()
    # It may hold side values that nobody marked.
    lacks_side_values: bool = False

    def shifted(self, by: int) -> "LabelledMessage":
        """With its labels moved, for a text that has gained or lost that many characters at its start."""
        spans = tuple(replace(one, span=Span(one.span.start + by, one.span.end + by)) for one in self.spans)
        marks = tuple((mark, Span(span.start + by, span.end + by)) for mark, span in self.marks)
        sides = tuple((topic, Span(span.start + by, span.end + by)) for topic, span in self.side_values)
        return replace(self, spans=spans, marks=marks, side_values=sides)


@dataclass(frozen=True)
class Pair:
    language: str
    facts: FactPair
    label: Label


@dataclass(frozen=True)
class Request:
    """Each of the memories bears on each of the queries."""

    memories: Sequence[str]
    queries: Sequence[str]


def read_requests() -> list[Request]:
    return [Request(row["memories"], row["queries"]) for row in _rows(DATA / "requests")]


def read_messages(folder: Path = DATA / "messages") -> list[LabelledMessage]:
    return [parse_message(row) for row in _rows(folder)]


def read_pairs(folder: Path = DATA / "pairs") -> list[Pair]:
    return [
        Pair(row["lang"], FactPair(row["old"].replace(" >> ", " "), later.replace(" >> ", " ")), Label(label))
        for row in _rows(folder)
        for label, later in row["new"]
    ]


def is_validation(text: str) -> bool:
    """By the text, so that an example keeps its side as the data grows."""
    return zlib.crc32(text.encode()) % VALIDATION_EVERY == 0


def in_share(text: str, share: float) -> bool:
    """For a learning curve: each share of the data holds the smaller ones."""
    return zlib.crc32(text.encode()) / 2**32 < share


def parse_message(row: dict[str, Any]) -> LabelledMessage:
    text, position = "", 0
    spans, marks, sides = [], [], []
    side_topic = None
    header: tuple[int, list[str]] = (0, [])
    opened: dict[Mark, int] = {}
    for found in _MARKUP.finditer(row["text"]):
        text += row["text"][position : found.start()]
        position = found.end()
        if found[1]:
            header = (len(text), found[1].split())
        elif found[0] == "]]":
            spans.append(_labelled(Span(header[0], len(text)), *header[1]))
        elif (mark := _CLOSING.get(found[0])) in opened and mark:
            marks.append((mark, Span(opened.pop(mark), len(text))))
            if mark is Mark.VALUE and side_topic:
                sides.append((Topic(side_topic), marks[-1][1]))
        else:
            mark = _OPENING[found[0][:2]]
            opened[mark] = len(text)
            side_topic = found[2] if mark is Mark.VALUE else side_topic
    text += row["text"][position:]
    act, topic = Act(row.get("act", Act.PLAIN)), Topic(row["topic"]) if "topic" in row else None
    context = _context(row)
    return LabelledMessage(row["lang"], text, context, act, tuple(spans), tuple(marks), topic, side_values=tuple(sides))


def _labelled(span: Span, type: str, topic: str, *rest: str) -> LabelledSpan:
    about = next((About(word) for word in rest if word not in list(Change)), About.SELF)
    change = next((Change(word) for word in rest if word in list(Change)), Change.HOLDS)
    return LabelledSpan(span, FactType(type), Topic(topic), about, change)


def _context(row: dict[str, Any]) -> ChatContext:
    turns = row.get("before", [])
    own = [turn[3:] for turn in turns if turn.startswith("u: ")]
    return ChatContext(
        opener=own[0] if len(own) > 1 else "",
        previous=own[-1] if own else "",
        prompt=turns[-1][3:] if turns and turns[-1].startswith("a: ") else "",
        document=row.get("doc", False),
    )


def _rows(folder: Path) -> Iterator[dict[str, Any]]:
    for path in sorted(folder.glob("*.jsonl")):
        with path.open(encoding="utf-8") as lines:
            yield from map(json.loads, filter(str.strip, lines))
