"""When a statement holds, as far as its own words say."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from memories.language.statements.clauses import grammar_for
from memories.language.times import find_times
from memories.vocabulary import PASSING_TYPES, FactType

ONE_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Validity:
    """With no start, a statement holds from when it was said."""

    start: datetime | None = None
    end: datetime | None = None


def validity_of(text: str, type: str, is_change: bool, said_at: datetime) -> Validity:
    """A date counts only as the time of a change, after "since" or "until", or as the end of a plan or a state.

    Any other is part of the claim: "I was born in 1988" does not begin to hold in 1988.
    """
    grammar = grammar_for(text)
    start = end = None
    for phrase in find_times(text, said_at):
        before, after = text[: phrase.span.start], text[phrase.span.end :]
        onwards = grammar.onwards.search(phrase.span.of(text)) or grammar.onwards.match(after)
        if grammar.until.search(before):
            end = phrase.end
        elif type != FactType.PLAN and (is_change or grammar.since.search(before) or onwards):
            # "Today" began at midnight, which would put the change before what was said this morning.
            start = start or (None if phrase.start <= said_at < phrase.end else phrase.start)
        elif (
            type in PASSING_TYPES
            and phrase.end > said_at
            and (type == FactType.PLAN or phrase.end - phrase.start > ONE_DAY)
        ):
            end = phrase.end
    return Validity(start, end if end and end > (start or said_at) else None)
