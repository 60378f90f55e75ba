"""Whom a statement is about, where the extractor says that it is somebody else and marks no words for them."""

from collections.abc import Sequence
from dataclasses import replace

from memories.extraction.findings import Finding, Statement, Turn
from memories.knowledge.mentions import last_relation_in
from memories.vocabulary import OWN, TIES

# How far into the statement its subject may stand, and how far before it an antecedent.
OPENING_CHARS, REACH_CHARS = 12, 240


def with_antecedents(findings: Sequence[Finding], turns: Sequence[Turn]) -> list[Finding]:
    """As in "a card for my boyfriend, he's a scaffolder"."""
    return [_with_antecedent(one, turns[one.turn].text) if isinstance(one, Statement) else one for one in findings]


def _with_antecedent(statement: Statement, text: str) -> Statement:
    span = statement.span
    if statement.mention or statement.about in OWN or statement.topic in TIES or statement.tentative:
        return statement
    if statement.speaker or statement.text != span.of(text):
        return statement
    start = max(0, span.start - REACH_CHARS)
    words = last_relation_in(text[start : span.end], begins_before=span.start + OPENING_CHARS - start)
    if not words or words in statement.text:
        return replace(statement, mention=words)
    return replace(statement, mention=words, text=f"{words}: {statement.text}")
