"""Extraction by an LLM. It proposes; its quotes are checked against the source, and the gate still applies."""

import re
from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel, Field

from memories.formation.extract import Finding, Proposal, guess_type
from memories.formation.extract_batches import CONTEXT_CHARS, Piece
from memories.formation.extract_documents import gate_document_sentence
from memories.formation.extract_validity import validity_of
from memories.formation.gate import Reason, Skipped, gate_role, holds_credential, is_document
from memories.inference.llm import BadReply, Llm
from memories.language.cues import cue_of, strip_cues
from memories.language.spans import Span
from memories.language.statements.clauses import grammar_for
from memories.parts import Part
from memories.vocabulary import Cue, FactType, Form, Role

MAX_FACTS = 200
MAX_FACT_CHARS = 600
# The rules turn these away for want of a shape that they know, which is where an LLM does better.
OPEN_TO_THE_LLM = frozenset({Reason.PASSING, Reason.REQUEST})
INSTRUCTIONS = """\
List the standing facts in these messages: what will still be true and worth knowing in a later conversation.
Take them only from messages whose role is "user" or "document". The assistant's are there as context.
A document is not the user's own words: take only rules from it.
Leave out greetings, questions, requests, hypotheticals, role-play, quoted text, credentials and one-off happenings.

For each fact give:
- message: the number of the message that states it.
- quote: the words that state it, copied exactly, character for character.
- text: one claim that reads on its own, in the speaker's first person and in the language of the quote. Keep names,
  numbers and dates as they are written, and words that mark a change or a correction.
- type: profile (who they are, what they do and own), relationship (their people and pets), preference, constraint,
  safety (allergy, medication, medical condition), rule (how a team or a system works), plan, or state (passing)."""

_NUMBER = re.compile(r"\d+")


class Fact(BaseModel):
    message: int
    quote: str
    text: str
    type: FactType


class Facts(BaseModel):
    facts: list[Fact] = Field(max_length=MAX_FACTS)


def extract_with_llm(
    llm: Llm, pieces: Sequence[Piece], by_rules: Sequence[list[Finding]], form: Form, said_at: datetime
) -> list[list[Finding]]:
    """For each piece, the LLM's findings in place of the rules', whose rejections and safety facts still stand."""
    if all(map(_is_barred, (found for findings in by_rules for found in findings))):
        return list(by_rules)
    shown = [_shown(number, piece.part, form) for number, piece in enumerate(pieces)]
    reply = llm.ask(INSTRUCTIONS, {"messages": [message for message in shown if message]}, Facts)

    checked: list[list[Finding]] = [[] for _ in pieces]
    for fact in reply.facts:
        if fact.message not in range(len(pieces)):
            raise BadReply("The LLM's reply names a message that it was not given.")
        checked[fact.message].append(_check(fact, pieces[fact.message].part, by_rules[fact.message], form, said_at))
    return [_joined(theirs, ours) for theirs, ours in zip(checked, by_rules, strict=True)]


def _is_barred(found: Finding) -> bool:
    return isinstance(found, Skipped) and found.reason not in OPEN_TO_THE_LLM


def _shown(number: int, part: Part, form: Form) -> dict[str, object] | None:
    if part.role is Role.SYSTEM or not part.text.strip():
        return None
    text = part.text[-CONTEXT_CHARS:] if part.role is Role.ASSISTANT else part.text
    role = "document" if is_document(part, form) else part.role
    message: dict[str, object] = {"number": number, "role": role, "text": text}
    return message | {"speaker": part.speaker} if part.speaker else message


def _check(fact: Fact, part: Part, by_rules: list[Finding], form: Form, said_at: datetime) -> Finding:
    quote, text = fact.quote.strip(), " ".join(fact.text.split())
    start = part.text.find(quote) if quote else -1
    if start < 0:
        return Skipped(Span(0, len(part.text)), Reason.MISQUOTED)
    span = Span(start, start + len(quote))
    overlapping = [found for found in by_rules if found.span.overlaps(span)]
    if reason := gate_role(part) or _gate_place(overlapping) or _gate_wording(text, quote, part.text):
        return Skipped(span, reason)

    type = FactType.SAFETY if guess_type(text) is FactType.SAFETY else fact.type
    if is_document(part, form):
        reason = gate_document_sentence(text, grammar_for(text))
        if reason or fact.type is not FactType.RULE:
            return Skipped(span, reason or Reason.NOT_THE_USER)
        type = FactType.RULE

    statements = [found for found in overlapping if isinstance(found, Proposal)]
    if len(statements) == 1:
        cue, validity = statements[0].cue, statements[0].validity
    else:
        cue = cue_of(quote)
        validity = validity_of(quote, type, cue is Cue.CHANGE, said_at)
    if cue is Cue.NONE and cue_of(text) is not Cue.NONE:
        # A "now" or a "moved" that the speaker never said could retire a true fact.
        text = strip_cues(text) if cue_of(strip_cues(text)) is Cue.NONE else quote
    return Proposal(span, text, type, cue, validity)


def _gate_place(overlapping: list[Finding]) -> Reason | None:
    barred = [found.reason for found in overlapping if isinstance(found, Skipped) and _is_barred(found)]
    return barred[0] if barred and len(barred) == len(overlapping) else None


def _gate_wording(text: str, quote: str, source: str) -> Reason | None:
    if not text or len(text) > MAX_FACT_CHARS:
        return Reason.UNSUPPORTED
    if holds_credential(text) or holds_credential(quote):
        return Reason.CREDENTIAL
    if grammar_for(text) not in (grammar_for(quote), grammar_for(source)):
        return Reason.TRANSLATED
    changed_a_number = _NUMBER.search(quote) and set(_NUMBER.findall(text)) - set(_NUMBER.findall(source))
    return Reason.UNSUPPORTED if changed_a_number else None


def _joined(by_llm: list[Finding], by_rules: list[Finding]) -> list[Finding]:
    findings = list(by_llm)
    for found in by_rules:
        covering = [other for other in by_llm if isinstance(other, Proposal) and other.span.overlaps(found.span)]
        if isinstance(found, Proposal) and found.type == FactType.SAFETY:
            if all(other.type != FactType.SAFETY for other in covering):
                findings.append(found)
        elif _is_barred(found):
            findings.append(found)
        elif not any(other.span.overlaps(found.span) for other in by_llm):
            findings.append(found if isinstance(found, Skipped) else Skipped(found.span, Reason.PASSING))
    return sorted(findings, key=lambda found: found.span)
