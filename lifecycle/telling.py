"""Which episodes tell of something that happened, and so may be a pattern's sources. Pure."""

import re

from memories.formation.extract_speech import Statement, statements_in_speech
from memories.formation.gate import Reason
from memories.language.speech import is_question

# People do not type layout, brackets or operators when they tell something; they paste them.
_PASTED = re.compile(r"\n|[{}\[\]=^]|\w\(|\w_\w|\?[A-Za-z]")
_TO_THE_ASSISTANT = re.compile(r"(?:you|your|i (?:want|need))\b|[你您]|我[想要]", re.IGNORECASE)


def tells_in_chat(text: str) -> bool:
    """Much of a chat is orders to the assistant, and the material that they are about."""
    readings = list(statements_in_speech(text))
    if any(isinstance(reading, Statement) for reading in readings):
        return True
    reasons = [reading.reason for reading in readings if not isinstance(reading, Statement)]
    # "The export timed out again. Please look." tells first, and asks after.
    opening = next((reason for reason in reasons if reason is not Reason.FILLER), None)
    return opening is Reason.PASSING and not (_PASTED.search(text) or _TO_THE_ASSISTANT.match(text))


def tells(text: str, *, casual: bool) -> bool:
    """`casual` is chat with no scope. Notes, events and talk about a repository may well hold code."""
    return not is_question(text) and (not casual or tells_in_chat(text))
