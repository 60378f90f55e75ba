"""The closed sets of words that the whole product shares."""

from enum import StrEnum


class Kind(StrEnum):
    EPISODIC = "episodic"
    SEMANTIC = "semantic"
    SUMMARY = "summary"


class FactType(StrEnum):
    """The types that extraction gives. A caller may use any other name."""

    PROFILE = "profile"
    RELATIONSHIP = "relationship"
    PREFERENCE = "preference"
    CONSTRAINT = "constraint"
    SAFETY = "safety"
    RULE = "rule"
    PLAN = "plan"
    STATE = "state"


PASSING_TYPES = frozenset({FactType.PLAN, FactType.STATE})


class Status(StrEnum):
    """A memory has the first of these that applies."""

    FORGOTTEN = "forgotten"
    MERGED = "merged"
    ARCHIVED = "archived"
    EXPIRED = "expired"
    DISPUTED = "disputed"
    ACTIVE = "active"


class Decision(StrEnum):
    NEW = "new"
    DUPLICATE = "duplicate"
    REINFORCEMENT = "reinforcement"
    REFINEMENT = "refinement"
    REVISION = "revision"
    SUPERSESSION = "supersession"
    CONTRADICTION = "contradiction"
    REJECTED = "rejected"


class Cue(StrEnum):
    """What a statement's own wording says about what came before it."""

    NONE = "none"
    CHANGE = "change"
    CORRECTION = "correction"
    ADDITION = "addition"


class Role(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    SYSTEM = "system"
    TOOL = "tool"


class Form(StrEnum):
    MESSAGES = "messages"
    TEXT = "text"
    EVENT = "event"
    FACTS = "facts"


class Origin(StrEnum):
    LIVE = "live"
    IMPORT = "import"
    OPERATOR = "operator"


class Permission(StrEnum):
    READ = "read"
    WRITE = "write"
    ERASE = "erase"


def choices(words: type[StrEnum]) -> list[tuple[str, str]]:
    return [(word.value, word.value) for word in words]
