"""Extraction by rules: from one part of an observation to the facts that it proposes and the things that it skips."""

from dataclasses import dataclass
from datetime import datetime

from memories.formation.extract_documents import rules_in_document, states_rule
from memories.formation.extract_speech import Statement, statements_in_speech
from memories.formation.extract_validity import Validity, validity_of
from memories.formation.gate import Reason, Skipped, gate_role, holds_credential, is_document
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


Finding = Proposal | Skipped


def extract(part: Part, form: Form, said_at: datetime) -> list[Finding]:
    """Every statement and every skipped stretch of a part, in the order of the text."""
    if not part.text.strip():
        return []
    if reason := gate_role(part):
        return [Skipped(Span(0, len(part.text)).stripped(part.text), reason)]
    read = rules_in_document if is_document(part, form) else statements_in_speech
    return sorted((_gated(found, part.text, said_at) for found in read(part.text)), key=lambda found: found.span)


def _gated(found: Statement | Skipped, source: str, said_at: datetime) -> Finding:
    if isinstance(found, Skipped) and found.reason is not Reason.PASSING:
        return found
    if holds_credential(found.span.of(source)):
        return Skipped(found.span, Reason.CREDENTIAL)
    if isinstance(found, Skipped):
        return found
    validity = validity_of(found.text, found.type, found.is_change, said_at)
    return Proposal(found.span, found.text, found.type, found.cue, validity)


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
