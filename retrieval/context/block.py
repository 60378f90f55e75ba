"""Fitting memories into a token budget. Pure."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from memories.language.context_tag import CONTEXT_TAG
from memories.language.terms import fold
from memories.language.tokens import count_tokens
from memories.vocabulary import FactType, Kind
from retrieval.context.lines import Line, evidence_line, memory_line
from retrieval.context.wording import Section, Wording
from retrieval.types import Recalled

# Cut shorter than this, a text no longer says what it said.
SHORTEST_CUT_TOKENS = 24
# Of the room that safety and pinned facts leave: the most that the summary takes, and that any one memory takes.
SUMMARY_SHARE = 0.25
MEMORY_SHARE = 0.5

_SECTIONS = {Kind.SEMANTIC: Section.FACTS, Kind.EPISODIC: Section.EVIDENCE, Kind.SUMMARY: Section.EVIDENCE}


@dataclass(frozen=True)
class Material:
    standing: Sequence[Recalled]
    # Best first.
    ranked: Sequence[Recalled]
    summaries: Sequence[str] = ()
    as_of: datetime | None = None
    shared: bool = False


@dataclass(frozen=True)
class Block:
    text: str
    memories: list[Recalled]
    # Safety and pinned facts for which the budget had no room at all.
    omitted: list[Recalled]


@dataclass
class _Page:
    """Lines by section. A line costs no more among others than alone, so adding up their costs is safe."""

    head: list[str]
    headings: dict[Section, str]
    room: int
    lines: dict[Section, list[str]] = field(default_factory=dict)
    memories: list[Recalled] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.room -= count_tokens(self.text())

    def add(self, line: Line, text_tokens: int, memory: Recalled | None = None) -> bool:
        heading = None if line.section in self.lines else self.headings.get(line.section)
        added = list(filter(None, (heading, line.render(text_tokens))))
        cost = sum(count_tokens(text) + 1 for text in added)
        if cost > self.room:
            return False
        self.room -= cost
        self.lines.setdefault(line.section, []).extend(added)
        self.memories += [memory] if memory else []
        return True

    def text(self) -> str:
        body = [text for section in Section for text in self.lines.get(section, ())]
        return "\n".join([f"<{CONTEXT_TAG}>", *self.head, *body, f"</{CONTEXT_TAG}>"])


def compose(material: Material, wording: Wording, max_tokens: int) -> Block:
    """Safety and pinned facts first; then the summary's share, the ranked memories, and the quotes behind facts."""
    scores = {memory.id: memory.score for memory in material.ranked}
    standing = sorted(material.standing, key=lambda fact: (fact.type != FactType.SAFETY, -scores.get(fact.id, 0)))
    page = _with_standing(standing, material, wording, max_tokens)
    placed = {memory.id for memory in page.memories}
    omitted = [fact for fact in standing if fact.id not in placed]
    if page.headings:
        _add_the_rest(page, material, wording)
    elif wording.short_instruction in page.head:
        _add_ranked(page, material, wording)
    return Block(page.text() if page.lines else "", page.memories, omitted)


def _with_standing(standing: list[Recalled], material: Material, wording: Wording, max_tokens: int) -> _Page:
    """To hold them all, give up the headings and dates, then the ends of the longest texts, then the instruction."""
    when = [wording.as_of.format(date=material.as_of.date().isoformat())] if material.as_of else []

    def attempt(head: list[str], headings: dict[Section, str], text_tokens: int) -> _Page:
        page = _Page(head, headings, max_tokens)
        for fact in standing:
            line = memory_line(fact, Section.STANDING, wording, shared=material.shared, terse=not headings)
            page.add(line, text_tokens, fact)
        return page

    def overflows(page: _Page) -> bool:
        return len(page.memories) < len(standing)

    full = attempt([wording.instruction, *when], wording.headings, max_tokens)
    if not overflows(full) and full.room >= 2 * SHORTEST_CUT_TOKENS:
        return full
    short, cuts = [wording.short_instruction, *when], range(SHORTEST_CUT_TOKENS, SHORTEST_CUT_TOKENS + max_tokens)
    fitting = bisect_right(cuts, False, key=lambda cut: overflows(attempt(short, {}, cut)))
    return attempt(short, {}, cuts[fitting - 1]) if fitting else attempt(when, {}, SHORTEST_CUT_TOKENS)


def _add_the_rest(page: _Page, material: Material, wording: Wording) -> None:
    summary_tokens = int(page.room * SUMMARY_SHARE / max(1, len(material.summaries)))
    if summary_tokens >= SHORTEST_CUT_TOKENS:
        for summary in material.summaries:
            page.add(Line(Section.SUMMARY, summary), summary_tokens)
    _add_ranked(page, material, wording)

    shown = {_gist(memory.text) for memory in page.memories}
    for fact in [memory for memory in page.memories if memory.kind is Kind.SEMANTIC and memory.evidence]:
        best = fact.evidence[0]
        if _gist(best.quote) not in shown:
            shown.add(_gist(best.quote))
            page.add(evidence_line(fact, best, wording, shared=material.shared), page.room)


def _add_ranked(page: _Page, material: Material, wording: Wording) -> None:
    text_tokens = max(SHORTEST_CUT_TOKENS, int(page.room * MEMORY_SHARE))
    placed = {memory.id for memory in page.memories}
    facts = {(memory.subject, memory.speaker, _gist(memory.text)) for memory in page.memories}
    for memory in material.ranked:
        restates = memory.kind is Kind.EPISODIC and (memory.subject, memory.speaker, _gist(memory.text)) in facts
        if memory.id not in placed and not restates and memory.text not in material.summaries:
            line = memory_line(memory, _SECTIONS[memory.kind], wording, shared=material.shared, terse=not page.headings)
            page.add(line, text_tokens, memory)


def _gist(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))
