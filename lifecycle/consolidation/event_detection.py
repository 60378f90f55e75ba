"""Detecting episodes that report something that happened. Only those may be a pattern's sources."""

import re

from memories.text.sentences import split_sentences
from memories.text.speech import is_filler, is_question

# Line breaks, brackets and operators are signs of pasted text.
_PASTED = re.compile(r"\n|[{}\[\]=^]|\w\(|\w_\w|\?[A-Za-z]")
_TO_THE_ASSISTANT = re.compile(
    r"(?:you|your|i (?:want|need)|please|let'?s|write|rewrite|translate|explain|summari[sz]e|describe|"
    r"list|give|show|tell"
    r"|make|create|generate|continue|suggest|recommend|help|find|fix|add|act|pretend|imagine|answer|provide|convert)\b"
    r"|[你您请]|我[想要]|帮我|给我|麻烦|翻译|写一|解释|总结|继续|推荐|假[设如装]",
    re.IGNORECASE,
)


def reports_event_in_chat(text: str) -> bool:
    """False for questions, instructions to the assistant and pasted material."""
    # Only the opening sentence counts: a report is often followed by a request.
    opening = next((one for span in split_sentences(text) if not is_filler(one := span.of(text))), "")
    return bool(opening) and not (is_question(opening) or _TO_THE_ASSISTANT.match(opening) or _PASTED.search(text))


def reports_event(text: str, *, casual: bool) -> bool:
    """Whether the text reports an event. `casual` (chat with no scope) also excludes instructions and code."""
    return not is_question(text) and (not casual or reports_event_in_chat(text))
