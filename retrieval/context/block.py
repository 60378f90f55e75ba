"""Fitting memories into a token budget. Pure."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from uuid import UUID

from memories.knowledge.attributes import Attribute
from memories.text.removal.context_tag import CONTEXT_TAG
from memories.text.terms import fold
from memories.text.tokens import count_tokens
from memories.vocabulary import FactType, Kind
from retrieval.context.lines import Line, attribute_line, evidence_line, memory_line, quoted
from retrieval.context.wording import STABLE_SECTIONS, Section, Wording
from retrieval.types import Recalled

# Cut shorter than this, a text no longer says what it said.
SHORTEST_CUT_TOKENS = 24
# Of the room that safety and pinned facts leave: the most that the summary takes, and that any one memory takes.
SUMMARY_SHARE = 0.25
MEMORY_SHARE = 0.5
# Likewise for the profile, and then for the rules; and the most for one of their lines.
PROFILE_SHARE, RULES_SHARE = 0.35, 0.35
STABLE_TEXT_TOKENS = 60

_SECTIONS = {Kind.SEMANTIC: Section.FACTS, Kind.EPISODIC: Section.EVIDENCE, Kind.SUMMARY: Section.EVIDENCE}


@dataclass(frozen=True)
class BlockInput:
    standing: Sequence[Recalled]
    # Best first.
    ranked: Sequence[Recalled]
    summaries: Sequence[str] = ()
    as_of: datetime | None = None
    shared: bool = False
    profile: Sequence[tuple[Attribute, Recalled]] = ()
    rules: Sequence[Recalled] = ()


@dataclass(frozen=True)
class ContextBlock:
    text: str
    # Where the block is split: the part that depends on the query, which `text` then lacks.
    varying: str
    memories: list[Recalled]
    # Safety and pinned facts for which the budget had no room at all.
    omitted: list[Recalled]


@dataclass
class _Draft:
    """Lines by section. A line costs no more among others than alone, so adding up their costs is safe."""

    head: list[str]
    headings: dict[Section, str]
    room: int
    lines: dict[Section, list[str]] = field(default_factory=dict)
    memories: list[Recalled] = field(default_factory=list)
    # Facts of which the profile shows only a part, so that ranking may still add their words.
    abridged: set[UUID] = field(default_factory=set)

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
        self.memories += [memory] if memory and memory.id not in self.abridged else []
        return True

    def text(self) -> str:
        return _tagged([*self.head, *(text for section in Section for text in self.lines.get(section, ()))])


def _tagged(lines: Sequence[str]) -> str:
    return "\n".join([f"<{CONTEXT_TAG}>", *lines, f"</{CONTEXT_TAG}>"])


def compose(content: BlockInput, wording: Wording, max_tokens: int, *, split: bool = False) -> ContextBlock:
    """Room goes to safety and pinned facts, the profile, the rules, the summary, ranked memories and quotes, in turn.

    The first three are the stable part. The query affects them only where not all safety and pinned facts fit.
    """
    standing = sorted(content.standing, key=lambda fact: fact.type != FactType.SAFETY)
    draft = _with_standing(standing, content, wording, max_tokens)
    if len(draft.memories) < len(standing):
        scores = {memory.id: memory.score for memory in content.ranked}
        standing.sort(key=lambda fact: (fact.type != FactType.SAFETY, -scores.get(fact.id, 0)))
        draft = _with_standing(standing, content, wording, max_tokens)
    placed = {memory.id for memory in draft.memories}
    omitted = [fact for fact in standing if fact.id not in placed]
    if draft.headings:
        _add_profile_and_rules(draft, content, wording)

    stable = _text_of(draft, wording, max_tokens)
    if split and stable:
        draft.room -= count_tokens(_tagged([wording.continued])) + 1
    if draft.headings:
        _add_optional_sections(draft, content, wording)
    elif wording.short_instruction in draft.head:
        _add_ranked(draft, content, wording)
    if not split:
        return ContextBlock(_text_of(draft, wording, max_tokens), "", draft.memories, omitted)
    if not stable:
        return ContextBlock("", _text_of(draft, wording, max_tokens), draft.memories, omitted)
    rest = [text for section in Section if section not in STABLE_SECTIONS for text in draft.lines.get(section, ())]
    return ContextBlock(stable, _tagged([wording.continued, *rest]) if rest else "", draft.memories, omitted)


def _text_of(draft: _Draft, wording: Wording, max_tokens: int) -> str:
    if wording.safety_missing not in draft.head:
        return draft.text() if draft.lines else ""
    if draft.room >= 0:
        return draft.text()
    # With no room even for the tag, the warning goes alone.
    return wording.safety_missing if count_tokens(wording.safety_missing) <= max_tokens else ""


def _with_standing(standing: list[Recalled], content: BlockInput, wording: Wording, max_tokens: int) -> _Draft:
    """Safety facts take the room that they need, and pinned facts what is left.

    Headings and dates go first. The instruction goes before a safety fact is cut, or a pinned one left out.
    """
    when = [wording.as_of.format(date=content.as_of.date().isoformat())] if content.as_of else []
    short = [wording.short_instruction, *when]
    safety_count = sum(fact.type == FactType.SAFETY for fact in standing)

    def attempt(head: list[str], safety_tokens: int, pinned_tokens: int | None = None, *, terse: bool = True) -> _Draft:
        draft = _Draft(head, {} if terse else wording.headings, max_tokens)
        for fact in standing:
            if text_tokens := safety_tokens if fact.type == FactType.SAFETY else pinned_tokens:
                line = memory_line(fact, Section.STANDING, wording, shared=content.shared, terse=terse)
                draft.add(line, text_tokens, fact)
        return draft

    def longest_cut(fits: Callable[[int], bool]) -> int | None:
        cuts = range(SHORTEST_CUT_TOKENS, SHORTEST_CUT_TOKENS + max_tokens)
        fitting = bisect_right(cuts, False, key=lambda cut: not fits(cut))
        return cuts[fitting - 1] if fitting else None

    def holds_safety(head: list[str], cut: int) -> bool:
        return len(attempt(head, cut).memories) == safety_count

    def with_pinned(head: list[str], safety_tokens: int) -> _Draft:
        cut = longest_cut(lambda cut: len(attempt(head, safety_tokens, cut).memories) == len(standing))
        return attempt(head, safety_tokens, cut) if cut else attempt(when, safety_tokens, SHORTEST_CUT_TOKENS)

    whole = max(max_tokens, SHORTEST_CUT_TOKENS)
    full = attempt([wording.instruction, *when], whole, whole, terse=False)
    if len(full.memories) == len(standing) and full.room >= 2 * SHORTEST_CUT_TOKENS:
        return full
    for head in (short, when):
        if holds_safety(head, whole):
            return with_pinned(head, whole)
    for head in (short, when):
        if cut := longest_cut(partial(holds_safety, head)):
            return with_pinned(head, cut)
    return attempt([wording.safety_missing, *when], SHORTEST_CUT_TOKENS)


def _add_profile_and_rules(draft: _Draft, content: BlockInput, wording: Wording) -> None:
    shared = content.shared
    profile = [(attribute_line(attribute, fact, wording, shared=shared), fact) for attribute, fact in content.profile]
    rules = [(memory_line(rule, Section.RULES, wording, shared=shared), rule) for rule in content.rules]
    for lines, share in ((profile, PROFILE_SHARE), (rules, RULES_SHARE)):
        held_back = draft.room - int(draft.room * share)
        draft.room -= held_back
        for line, fact in lines:
            # Half a rule or half a value would mislead, so a long one is left to ranking.
            fits = count_tokens(quoted(line.text, 2 * STABLE_TEXT_TOKENS)) <= STABLE_TEXT_TOKENS
            # A fact has a line for each of its values.
            is_new = all(fact.id != memory.id for memory in draft.memories)
            if fits and draft.add(line, STABLE_TEXT_TOKENS, fact if is_new else None):
                if line.text == fact.text:
                    draft.abridged.discard(fact.id)
                elif is_new:
                    draft.abridged.add(fact.id)
        draft.room += held_back


def _add_optional_sections(draft: _Draft, content: BlockInput, wording: Wording) -> None:
    summary_tokens = int(draft.room * SUMMARY_SHARE / max(1, len(content.summaries)))
    if summary_tokens >= SHORTEST_CUT_TOKENS:
        for summary in content.summaries:
            draft.add(Line(Section.SUMMARY, summary), summary_tokens)
    _add_ranked(draft, content, wording)

    shown = {_normalised(memory.text) for memory in draft.memories}
    wanted = {memory.id for memory in (*content.standing, *content.ranked)}
    for fact in [one for one in draft.memories if one.kind is Kind.SEMANTIC and one.evidence and one.id in wanted]:
        best = fact.evidence[0]
        if _normalised(best.quote) not in shown:
            shown.add(_normalised(best.quote))
            draft.add(evidence_line(fact, best, wording, shared=content.shared), draft.room)


def _add_ranked(draft: _Draft, content: BlockInput, wording: Wording) -> None:
    text_tokens = max(SHORTEST_CUT_TOKENS, int(draft.room * MEMORY_SHARE))
    whole = [memory for memory in draft.memories if memory.id not in draft.abridged]
    placed = {memory.id for memory in whole}
    facts = {(memory.subject, memory.speaker, _normalised(memory.text)) for memory in whole}
    for memory in content.ranked:
        restates = memory.kind is Kind.EPISODIC and (memory.subject, memory.speaker, _normalised(memory.text)) in facts
        if memory.id not in placed and not restates and memory.text not in content.summaries:
            line = memory_line(memory, _SECTIONS[memory.kind], wording, shared=content.shared, terse=not draft.headings)
            # Half of a procedure is of little use, so it may take all the room that there is.
            if not (memory.type == FactType.PROCEDURE and draft.add(line, count_tokens(memory.text) * 2, memory)):
                draft.add(line, text_tokens, memory)


def _normalised(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))
