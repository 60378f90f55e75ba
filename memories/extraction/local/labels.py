"""What the extraction model predicts for each token, and where each group of labels lies in its output."""

from enum import IntEnum, StrEnum
from itertools import accumulate

from memories.vocabulary import About, FactType, Topic


class Act(StrEnum):
    """What a message does."""

    PLAIN = "plain"
    ANSWER = "answer"
    CORRECT = "correct"
    RETRACT = "retract"
    FORGET = "forget"
    PRIVATE = "private"
    QUOTE = "quote"
    ROLEPLAY = "roleplay"


class Change(StrEnum):
    """What a statement says of its own course."""

    HOLDS = "holds"
    CHANGED = "changed"
    ENDED = "ended"
    PLANNED = "planned"
    CORRECTED = "corrected"


class Tag(IntEnum):
    OUTSIDE = 0
    BEGIN = 1
    INSIDE = 2


class Mark(IntEnum):
    """A token's part within or beside a statement."""

    NONE = 0
    VALUE = 1
    MENTION = 2
    SPEAKER = 3


# The shipped weights depend on this order and on the order within each enum: after a change, run `make train`.
_SIZES = {
    "tag": len(Tag),
    "mark": len(Mark),
    "type": len(FactType),
    "topic": len(Topic),
    "about": len(About),
    "change": len(Change),
    "act": len(Act),
    "states_fact": 2,
}
HEADS = {
    name: slice(end - size, end) for (name, size), end in zip(_SIZES.items(), accumulate(_SIZES.values()), strict=True)
}
OUTPUT_WIDTH = sum(_SIZES.values())
