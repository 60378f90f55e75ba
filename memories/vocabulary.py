"""The enums that the whole product shares."""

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
    PROCEDURE = "procedure"


PASSING_TYPES = frozenset({FactType.PLAN, FactType.STATE})


class Topic(StrEnum):
    """What a fact says, whoever it is about."""

    NAME = "name"
    AGE = "age"
    BIRTHDAY = "birthday"
    HOME = "home"
    ORIGIN = "origin"
    OCCUPATION = "occupation"
    EMPLOYER = "employer"
    EDUCATION = "education"
    LANGUAGE = "language"
    RELATIONSHIP_STATUS = "relationship_status"
    FAMILY = "family"
    PET = "pet"
    DIET = "diet"
    ALLERGY = "allergy"
    MEDICATION = "medication"
    CONDITION = "condition"
    POSSESSION = "possession"
    HOBBY = "hobby"
    LIKE = "like"
    DISLIKE = "dislike"
    HABIT = "habit"
    GOAL = "goal"
    REPLY_STYLE = "reply_style"
    TOOLING = "tooling"
    OTHER = "other"


# One has many of these, so a further one seldom displaces another unless it tells of a change.
ADDITIVE_TOPICS = frozenset({Topic.HOBBY, Topic.LIKE, Topic.DISLIKE, Topic.HABIT, Topic.GOAL, Topic.OTHER})
# A safety fact has one of these.
HEALTH_TOPICS = (Topic.ALLERGY, Topic.MEDICATION, Topic.CONDITION)
# A statement on another topic may give one of these on the side.
SIDE_TOPICS = frozenset(
    {Topic.NAME, Topic.AGE, Topic.BIRTHDAY, Topic.HOME, Topic.ORIGIN, Topic.RELATIONSHIP_STATUS}
    | {Topic.OCCUPATION, Topic.EMPLOYER, Topic.EDUCATION}
)
# News on one topic of a group often changes a fact on another.
TOPIC_GROUPS = (
    (Topic.OCCUPATION, Topic.EMPLOYER, Topic.EDUCATION),
    (Topic.RELATIONSHIP_STATUS, Topic.FAMILY),
    (Topic.LIKE, Topic.DISLIKE),
    (Topic.HOBBY, Topic.HABIT),
    (Topic.DIET, Topic.ALLERGY),
    (Topic.MEDICATION, Topic.CONDITION),
)


def are_related(topic: str, other: str) -> bool:
    return topic == other or any(topic in group and other in group for group in TOPIC_GROUPS)


class About(StrEnum):
    """Whom a fact is about, as seen from its speaker."""

    SELF = "self"
    WE = "we"
    PARTNER = "partner"
    CHILD = "child"
    PARENT = "parent"
    SIBLING = "sibling"
    RELATIVE = "relative"
    FRIEND = "friend"
    COLLEAGUE = "colleague"
    PET = "pet"
    OTHER = "other"


# A fact that is about no entity. One that was stored before facts had this label has none.
OWN = frozenset({About.SELF, About.WE, ""})
# These say who is in the speaker's life, so they are as much about the speaker as about the other.
TIES = (Topic.FAMILY, Topic.PET, Topic.RELATIONSHIP_STATUS)


class EntityKind(StrEnum):
    PERSON = "person"
    PET = "pet"
    ORGANISATION = "organisation"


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
    ENDING = "ending"
    CORRECTION = "correction"
    ADDITION = "addition"


class ChatCommand(StrEnum):
    """What people can tell their own memory to do."""

    FORGET = "forget"
    # Take back the previous message: it was a joke or a mistake.
    RETRACT = "retract"
    # Keep this very message out.
    WITHHOLD = "withhold"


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
    CONFIGURE = "configure"


DEFAULT_PERMISSIONS = (Permission.READ, Permission.WRITE, Permission.ERASE)


def choices(words: type[StrEnum]) -> list[tuple[str, str]]:
    return [(word.value, word.value) for word in words]
