"""Rules in words that are not the user's own: a code review, an incident note, a tool's output."""

from collections.abc import Iterator

from memories.formation.extract_speech import VERBATIM_OPENINGS, Statement
from memories.formation.gate import Reason, Skipped
from memories.language.cues import cue_of
from memories.language.sentences import split_sentences
from memories.language.spans import Span
from memories.language.speech import is_filler, is_question
from memories.language.statements.clauses import grammar_for, shielded, split_clauses
from memories.language.statements.grammar import Grammar
from memories.language.statements.reading import plain_spelling, read_clause
from memories.vocabulary import FactType


def rules_in_document(text: str) -> Iterator[Statement | Skipped]:
    view = shielded(text)
    for sentence in split_sentences(view):
        grammar = grammar_for(sentence.of(view))
        clauses = list(split_clauses(view, sentence, grammar))
        if reason := gate_document_sentence(sentence.of(view), grammar):
            yield Skipped(sentence, reason)
        elif any(
            states_rule(view[clause.core.start : sentence.end], grammar) for clause in clauses if clause.core.of(view)
        ):
            span = Span(next(clause.start for clause in clauses if clause.core.of(view)), sentence.end)
            wording = " ".join(span.of(text).split())
            yield Statement(span, wording, FactType.RULE, cue_of(wording))
        else:
            yield Skipped(sentence, Reason.PASSING)


def gate_document_sentence(sentence: str, grammar: Grammar) -> Reason | None:
    if sentence.startswith(VERBATIM_OPENINGS[:2]):
        return Reason.QUOTED
    if is_filler(sentence):
        return Reason.FILLER
    if is_question(sentence):
        return Reason.QUESTION
    if grammar.frames.override.search(sentence):
        return Reason.OVERRIDE
    return Reason.NOT_THE_USER if grammar.first_person.search(plain_spelling(sentence, grammar)) else None


def states_rule(clause: str, grammar: Grammar) -> bool:
    if grammar.rules.match(plain_spelling(clause, grammar)):
        return True
    reading = read_clause(clause, grammar)
    return reading is not None and reading.type is FactType.RULE
