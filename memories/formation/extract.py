"""Extraction by rules: from one part of an observation to the facts that it proposes and the things that it skips."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from memories.formation.extract_documents import rules_in_document, states_rule
from memories.formation.extract_speech import Statement, statements_in_speech
from memories.formation.extract_validity import Validity, validity_of
from memories.formation.gate import (
    Reason,
    Skipped,
    context_blocks,
    gate_role,
    gate_wording,
    is_document,
    without_spans,
)
from memories.language.spans import Span
from memories.language.statements.clauses import grammar_for
from memories.language.statements.grammar import Who
from memories.language.statements.reading import Reading, type_of
from memories.parts import Part
from memories.vocabulary import Cue, FactType, Form

MAX_TYPED_CHARS = 400


@dataclass(frozen=True, slots=True)
class Proposal:
    """A statement that passed the gate. Its span is the exact quote; its text reads on its own."""

    span: Span
    text: str
    type: str
    cue: Cue
    validity: Validity


def extract(part: Part, form: Form, said_at: datetime) -> list[Proposal | Skipped]:
    """In the order of the text. A statement made twice is proposed once, and each reason is given once."""
    found: dict[str, Proposal | Skipped] = {}
    for finding in scan(part, form):
        if isinstance(finding, Statement):
            validity = validity_of(finding.text, finding.type, finding.is_change, said_at)
            found.setdefault(finding.text, Proposal(finding.span, finding.text, finding.type, finding.cue, validity))
        else:
            found.setdefault(finding.reason, finding)
    return sorted(found.values(), key=lambda finding: finding.span)


def scan(part: Part, form: Form) -> Iterator[Statement | Skipped]:
    """Every statement and every skipped stretch of a part."""
    if not part.text.strip():
        return
    if reason := gate_role(part):
        yield Skipped(Span(0, len(part.text)).stripped(part.text), reason)
        return
    blocks = context_blocks(part.text)
    yield from (Skipped(block, Reason.CONTEXT_BLOCK) for block in blocks)
    read = rules_in_document if is_document(part, form) else statements_in_speech
    for finding in read(without_spans(part.text, blocks)):
        reason = gate_wording(finding.span.of(part.text))
        is_judged = isinstance(finding, Skipped) and finding.reason is not Reason.PASSING
        yield Skipped(finding.span, reason) if reason and not is_judged else finding


def guess_type(text: str) -> FactType:
    """The type of a fact that came with none. It may be in the third person, or have no subject at all."""
    text = text[:MAX_TYPED_CHARS]
    grammar = grammar_for(text)
    own_voice = grammar.third_person.sub(grammar.clauses.speaker + grammar.clauses.space, text, count=1)
    for wording in (text, own_voice):
        types = [found.type for found in statements_in_speech(wording) if isinstance(found, Statement)]
        if types:
            return FactType.SAFETY if FactType.SAFETY in types else types[0]
        if states_rule(wording, grammar):
            return FactType.RULE
    return type_of(text, Reading(FactType.PROFILE, Who.SPEAKER), grammar)
