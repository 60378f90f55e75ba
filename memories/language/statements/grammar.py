"""The form that a language's rules for standing statements take. The rules themselves are data, in a module each."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from memories.vocabulary import FactType

Pattern = re.Pattern[str]


def pattern(*alternatives: str) -> Pattern:
    return re.compile("|".join(f"(?:{alternative})" for alternative in alternatives), re.IGNORECASE)


def words(listed: str) -> str:
    """A group that matches any entry of a list separated by white space. An underscore stands for a space."""
    entries = sorted(listed.split(), key=len, reverse=True)
    return "(?:" + "|".join(entries).replace("_", r"\x20") + ")"


class Who(Enum):
    """What a clause is about."""

    SPEAKER = auto()
    TEAM = auto()
    RELATIVE = auto()
    BELONGING = auto()


@dataclass(frozen=True, slots=True)
class Shape:
    """How a predicate begins, and what that makes it. With no type, it is a passing remark."""

    pattern: Pattern
    type: FactType | None
    is_change: bool = False


def shape(type: FactType | None, *alternatives: str, is_change: bool = False) -> Shape:
    return Shape(pattern(*alternatives), type, is_change)


@dataclass(frozen=True, slots=True)
class Clauses:
    """How a sentence comes apart."""

    joint: Pattern  # Where one clause ends; a conjunction belongs to the next.
    companion: Pattern  # All that precedes a joint which is inside a subject: "Sam and I".
    lead_in: Pattern  # Says nothing, and is dropped.
    fronted: Pattern  # Comes before the subject, and is kept.
    setting: Pattern  # A whole clause that qualifies the next.
    dependent: Pattern  # Opens a clause that belongs with the one before.
    reason: Pattern  # Opens a clause that asserts something even inside a question.
    binding: Pattern  # In a clause that governs those after it, which then cannot stand alone.
    pronoun: Pattern  # Stands for the person last spoken of.
    speaker: str
    space: str
    full_stop: str


@dataclass(frozen=True, slots=True)
class Frames:
    """What marks words as something other than the speaker's own assertion."""

    question: Pattern
    tag_question: Pattern
    request: Pattern
    condition: Pattern
    wish: Pattern
    supposition: Pattern
    role_play: Pattern
    report: Pattern
    material_follows: Pattern
    material_precedes: Pattern
    override: Pattern


@dataclass(frozen=True, slots=True)
class Grammar:
    """In each table of shapes, the first that matches decides."""

    clauses: Clauses
    frames: Frames
    spellings: tuple[tuple[Pattern, str], ...]  # Applied to a clause before anything is matched.
    subjects: tuple[tuple[Who, Pattern], ...]
    adverbs: tuple[tuple[Pattern, str], ...]  # Applied to a predicate before its shape is matched.
    predicates: dict[Who, tuple[Shape, ...]]
    inversions: tuple[Shape, ...]  # Whole clauses that do not begin with the speaker.
    subjectless: tuple[tuple[Pattern, str], ...]  # A predicate that may stand alone, and the verb that it lacks.
    sequel: Pattern  # A predicate that may lack its subject only after a remark that names it.
    rules: Pattern  # Guidance in a document.
    first_person: Pattern
    third_person: Pattern  # How a fact that an application states may begin, in place of "I".
    allergy: Pattern
    health: Pattern
    taste: Pattern
    lately: Pattern
    since: Pattern  # Ends the text before a time phrase, as does `until`.
    onwards: Pattern  # Within one, or begins the text after it.
    until: Pattern
