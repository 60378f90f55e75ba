"""When a statement holds, as far as its own words say."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from memories.text.times.phrases import find_times
from memories.vocabulary import PASSING_TYPES, FactType

ONE_DAY = timedelta(days=1)

# The words around a time phrase that make it a start or an end, in the languages whose time phrases are read.
_SINCE = re.compile(r"(?:\b(?:since|starting|from|as of|beginning)(?: (?:on|in|from))? ?|自从?|从)$", re.IGNORECASE)
_ONWARDS = re.compile(r"^since\b| onwards?\b|起|开始|以来", re.IGNORECASE)
_UNTIL = re.compile(
    r"(?:\b(?:until|till|through) (?:the end of )?|直到|持续到|截至|截止到?|[休住待用]到)$", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Validity:
    """With no start, a statement holds from when it was said."""

    start: datetime | None = None
    end: datetime | None = None


def validity_of(text: str, type: str, is_change: bool, said_at: datetime) -> Validity:
    """A date counts only as the time of a change, after "since" or "until", or as the end of a plan or a state.

    Any other is part of the claim: "I was born in 1974" does not begin to hold in 1974.
    """
    start = end = None
    for phrase in find_times(text, said_at):
        before, after = text[: phrase.span.start], text[phrase.span.end :]
        onwards = _SINCE.search(before) or _ONWARDS.search(phrase.span.of(text)) or _ONWARDS.match(after)
        if _UNTIL.search(before):
            end = phrase.end
        elif type != FactType.PLAN and (onwards or (is_change and phrase.start <= said_at)):
            # "Today" began at midnight, which would put the change before what was said this morning.
            start = start or (None if phrase.start <= said_at < phrase.end else phrase.start)
        elif (
            type in PASSING_TYPES
            and phrase.end > said_at
            and (type == FactType.PLAN or phrase.end - phrase.start > ONE_DAY)
        ):
            end = phrase.end
    return Validity(start, end if end and end > (start or said_at) else None)
