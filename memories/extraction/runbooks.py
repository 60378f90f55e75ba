"""Keeps procedures and rules whole. An extractor reads a stretch at a time, and may take a step for a rule."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memories.extraction.findings import Command, Finding, Reason, Skipped, Statement, Turn
from memories.inference.embedder import get_embedder
from memories.search.active_model import active_name
from memories.text.intent import NEGATION
from memories.text.spans import Span
from memories.text.steps import NumberedList, numbered_lists
from memories.text.terms import fold
from memories.vocabulary import About, Cue, FactType, Topic

MAX_PROCEDURE_CHARS = 8000
STEP_TYPES = (FactType.RULE, FactType.PROCEDURE)
BARS = (Reason.QUOTED, Reason.ROLE_PLAY, Reason.EXCLUDED)
# The most that a rule's opening words can take.
OPENING_CHARS = 30
# The labels of a zero-shot classification of a title, and by how much its cosine must favour the first kind.
RULE_TITLES = ("Rules:", "Our conventions:", "Guidelines:")
STEP_TITLES = ("Steps:", "How to do it:", "The procedure:")
RULES_BY = 0.17

_OPENING = re.compile(r"(?:^|[\n.,;:!?。，；：！？])\W*([\w'’ ]+)$")


def with_whole_procedures(findings: Sequence[Finding], turns: Sequence[Turn]) -> list[Finding]:
    """The findings, with one procedure in place of those in its steps."""
    joined = list(findings)
    for number, turn in enumerate(turns):
        text = turn.text + turn.tail
        for listed in numbered_lists(text) if turn.may_state_facts else ():
            inside = [found for found in joined if found.turn == number and found.span.overlaps(listed.span)]
            fits = listed.span.start < len(turn.text) and listed.span.end - listed.span.start <= MAX_PROCEDURE_CHARS
            if fits and _is_procedure(inside, turn):
                joined = [found for found in joined if found not in inside or _stands_beside(found, listed)]
                procedure = _procedure(number, text, listed, inside)
                joined += _rules_in(procedure, text, listed) if _heads_rules(listed.title.of(text)) else [procedure]
    return joined


def with_whole_rules(findings: Sequence[Finding], turns: Sequence[Turn]) -> list[Finding]:
    """A rule that was marked without the "Do not" before it would say the opposite. A list's number is no rule."""
    whole = []
    for found in findings:
        if isinstance(found, Statement) and found.type is FactType.RULE:
            if not any(map(str.isalpha, found.text)):
                continue
            found = _with_its_negation(found, turns[found.turn].text, findings)
        whole.append(found)
    return whole


def _with_its_negation(rule: Statement, text: str, findings: Sequence[Finding]) -> Statement:
    earliest = max(0, rule.span.start - OPENING_CHARS)
    opening = _OPENING.search(text[earliest : rule.span.start])
    if not (opening and NEGATION.search(fold(opening[1])) and rule.text == rule.span.of(text)):
        return rule
    missed = Span(earliest + opening.start(1), rule.span.start)
    is_cut_off = earliest and not opening.start(1)
    if is_cut_off or any(one.turn == rule.turn and one.span.overlaps(missed) for one in findings):
        return rule
    return replace(rule, span=Span(missed.start, rule.span.end), text=missed.of(text) + rule.text)


def _is_procedure(inside: Sequence[Finding], turn: Turn) -> bool:
    """People also number their rules, their requests, and facts about themselves."""
    if any(isinstance(one, Command) or (isinstance(one, Skipped) and one.reason in BARS) for one in inside):
        return False
    types = {one.type for one in inside if isinstance(one, Statement) and not one.tentative}
    return FactType.PROCEDURE in types or (turn.role is None and not types)


def _heads_rules(title: str) -> bool:
    """Numbered conventions look like steps, and only their title says that they have no order."""
    if not title.strip():
        return False
    vector, *labels = get_embedder(active_name()).embed([title, *RULE_TITLES, *STEP_TITLES])
    cosines = [float(vector @ label) for label in labels]
    return max(cosines[: len(RULE_TITLES)]) - max(cosines[len(RULE_TITLES) :]) >= RULES_BY


def _rules_in(procedure: Statement, text: str, listed: NumberedList) -> list[Statement]:
    steps = (step.stripped(text) for step in listed.steps)
    return [replace(procedure, span=step, text=step.of(text), type=FactType.RULE, cue=Cue.NONE) for step in steps]


def _stands_beside(found: Finding, listed: NumberedList) -> bool:
    if not isinstance(found, Statement) or found.tentative or found.type in STEP_TYPES:
        return False
    return found.type is FactType.SAFETY or (found.about is not About.WE and not found.span.overlaps(listed.body))


def _procedure(number: int, text: str, listed: NumberedList, inside: Sequence[Finding]) -> Statement:
    steps = [one for one in inside if isinstance(one, Statement) and one.type in STEP_TYPES]
    return Statement(
        turn=number,
        span=listed.span,
        text=listed.span.of(text),
        type=FactType.PROCEDURE,
        topic=steps[0].topic if steps else Topic.OTHER,
        about=steps[0].about if steps else About.WE,
        cue=Cue.CHANGE if any(one.cue is Cue.CHANGE and one.span.overlaps(listed.title) for one in steps) else Cue.NONE,
        speaker=steps[0].speaker if steps else "",
    )
