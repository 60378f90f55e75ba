"""Whether two numbered procedures are versions of one. Pure."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from memories.text.steps import numbered_lists
from memories.text.terms import terms

# The least share of the steps' words that two versions have in common: under one title, and otherwise.
SHARED_UNDER_ONE_TITLE = 0.15
SHARED_OTHERWISE = 0.5

_VERSION_NUMBER = re.compile(r"\bv\d+(?:\.\d+)*\b", re.IGNORECASE)


class Kinship(Enum):
    NONE = auto()
    # As the steps for staging and for production may be: nearly the same, under titles that differ.
    ALIKE = auto()
    VERSION = auto()
    SAME = auto()


@dataclass(frozen=True, slots=True)
class Runbook:
    steps: tuple[str, ...]
    # The search terms of its title, and of its steps.
    title: frozenset[str]
    words: frozenset[str]


def read_runbook(text: str) -> Runbook | None:
    """None where the text holds no numbered list."""
    for listed in numbered_lists(text)[:1]:
        title = _VERSION_NUMBER.sub("", text[: listed.title.end])
        # Case counts in a step, since a command's -d is not its -D.
        steps = tuple(" ".join(step.of(text).split()).rstrip(".。") for step in listed.steps)
        return Runbook(steps, frozenset(terms(title)), frozenset(terms(" ".join(steps))))
    return None


def kinship(one: Runbook, other: Runbook) -> Kinship:
    shared = len(one.words & other.words) / max(1, len(one.words | other.words))
    has_one_title = bool(one.title) and one.title == other.title
    if shared < (SHARED_UNDER_ONE_TITLE if has_one_title else SHARED_OTHERWISE):
        return Kinship.NONE
    # A later title may add to an earlier one, as "Updated release steps" does.
    if not (one.title == other.title or (one.title and one.title <= other.title)):
        return Kinship.ALIKE
    return Kinship.SAME if one.steps == other.steps else Kinship.VERSION
