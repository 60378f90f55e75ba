"""What kind of answer a query wants, and what kind of statement a text is."""

import re
from enum import StrEnum

from memories.text.lexicon import asking
from memories.text.terms import fold


class Intent(StrEnum):
    WHEN = "when"
    AMOUNT = "amount"
    ADVICE = "advice"
    ASSISTANT_SAID = "assistant_said"
    PRESENT = "present"
    ONGOING = "ongoing"
    EARLIER = "earlier"
    BACK_REFERENCE = "back_reference"


def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    # ASCII, so that a word's edge is found next to a Chinese character too.
    return re.compile("|".join(patterns), re.ASCII)


_INTENTS = {intent: _any_of(getattr(asking, intent.name)) for intent in Intent}
REQUEST = _any_of(asking.REQUEST)
FIRST_PERSON = _any_of(asking.FIRST_PERSON)
NUMBER = _any_of(asking.NUMBER)
NEGATION = _any_of(asking.NEGATION)


def intents_of(query: str) -> frozenset[Intent]:
    plain = fold(query)
    return frozenset(intent for intent, pattern in _INTENTS.items() if pattern.search(plain))
