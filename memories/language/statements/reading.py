"""Whether one clause is a standing statement, and of which type."""

from dataclasses import dataclass, replace

from memories.language.statements.grammar import Grammar, Pattern, Shape, Who
from memories.vocabulary import PASSING_TYPES, FactType


@dataclass(frozen=True, slots=True)
class Reading:
    type: FactType
    who: Who
    is_change: bool = False
    subject: str = ""  # The words for whoever a later clause may leave unnamed.


def read_clause(clause: str, grammar: Grammar) -> Reading | None:
    plain = plain_spelling(clause, grammar)
    for who, subject in grammar.subjects:
        if found := subject.match(plain):
            predicate = _rewritten(plain[found.end() :], grammar.adverbs)
            shape = _first(grammar.predicates[who], predicate)
            named = grammar.clauses.speaker if who is Who.SPEAKER else found.groupdict().get("person", "")
            break
    else:
        who, named, shape = Who.SPEAKER, "", _first(grammar.inversions, plain)
    if shape is None:
        # Whatever its shape, what people say of their own health is too important to leave to an episode.
        is_health = found and who in (Who.SPEAKER, Who.BELONGING) and grammar.health.search(plain)
        return Reading(FactType.SAFETY, who, subject=named) if is_health else None
    if shape.type is None:
        return None
    reading = Reading(shape.type, who, shape.is_change, named)
    return replace(reading, type=type_of(clause, reading, grammar))


def type_of(statement: str, reading: Reading, grammar: Grammar) -> FactType:
    """The type of a whole statement, which a word anywhere in it may settle."""
    plain = plain_spelling(statement, grammar)
    # A relative's allergy matters as much to a shared meal as the speaker's own.
    if grammar.allergy.search(plain):
        return FactType.SAFETY
    if reading.who is Who.RELATIVE:
        return reading.type if reading.type in PASSING_TYPES else FactType.RELATIONSHIP
    if grammar.health.search(plain):
        return FactType.SAFETY
    if reading.type is not FactType.PLAN and not reading.is_change and grammar.lately.search(plain):
        return FactType.STATE
    if reading.type is FactType.PROFILE and grammar.taste.search(plain):
        return FactType.PREFERENCE
    return reading.type


def with_subject(clause: str, subject: str, grammar: Grammar, is_sequel: bool) -> str | None:
    """A clause that left out its subject, made whole."""
    plain = plain_spelling(clause, grammar)
    sequels = [(grammar.sequel, "")] if is_sequel else []
    for opening, verb in (*grammar.subjectless, *sequels):
        if (opening.match(plain) or opening.match(clause)) and (not verb or subject == grammar.clauses.speaker):
            first = clause[0].lower() if grammar.clauses.space else clause[0]
            return f"{subject}{grammar.clauses.space}{verb}{first}{clause[1:]}"
    return None


def plain_spelling(clause: str, grammar: Grammar) -> str:
    return _rewritten(" ".join(clause.split()), grammar.spellings)


def _rewritten(text: str, rewrites: tuple[tuple[Pattern, str], ...]) -> str:
    for written, plain in rewrites:
        text = written.sub(plain, text)
    return text


def _first(shapes: tuple[Shape, ...], text: str) -> Shape | None:
    return next((shape for shape in shapes if shape.pattern.match(text)), None)
