"""A chat's history: replacing it with a summary and its last messages, and not recalling what it already says."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Func, IntegerField, Sum

from memories.language.tokens import count_tokens
from memories.models import Candidate, Observation, Project, Subject
from memories.vocabulary import Kind, Role
from memories.working import working_memory
from memoryhub.integrations.messages import INSTRUCTIONS
from memoryhub.integrations.proxy.chat import Message, text_of, turn_start
from retrieval.context import DEFAULT_MAX_TOKENS
from retrieval.types import MAX_EXCLUDED

WINDOW_MESSAGES = 8
# Where history is replaced, the block may spend this share of what was saved, and never has less than the minimum.
BLOCK_SHARE = 0.25
MIN_BLOCK_TOKENS = 200


def shortened(messages: Sequence[Message], subject: Subject, session: str, summary: str) -> list[Message]:
    """System prompts and the current turn always stay, and nothing goes that the hub has no account of."""
    start = turn_start(messages)
    instructions = [message for message in messages[:start] if message.get("role") in INSTRUCTIONS]
    history = [message for message in messages[:start] if message.get("role") not in INSTRUCTIONS]
    if not history:
        in_tool_loop = any(message.get("role") == "assistant" for message in messages[start:])
        return [*instructions, *_stored_window(subject, session, in_tool_loop), *messages[start:]]

    # The caller's own copy of the window is the better one: it has the tool calls and the pictures.
    cut = turn_start(history[: max(0, len(history) - WINDOW_MESSAGES + 1)])
    if not summary or _messages_held(subject, session) < cut:
        return list(messages)
    return [*instructions, *history[cut:], *messages[start:]]


def block_budget(whole: Sequence[Message], kept: Sequence[Message]) -> int:
    """So that recalling the dropped messages does not cost as much as sending them."""
    if len(kept) >= len(whole):
        return DEFAULT_MAX_TOKENS
    saved = count_tokens(_words(whole)) - count_tokens(_words(kept))
    return min(DEFAULT_MAX_TOKENS, max(MIN_BLOCK_TOKENS, int(saved * BLOCK_SHARE)))


def episodes_in(messages: Sequence[Message], project: Project, subject: str, session: str) -> list[UUID]:
    """A chat's own last messages match its next one best, and would crowd out what the model has not seen."""
    observations = Observation.objects.in_project(project).filter(subject__name=subject, session=session)
    latest = observations.order_by("-observed_at").values("pk")[: len(messages)]
    episodes = Candidate.objects.filter(observation__in=latest, kind=Kind.EPISODIC, family__isnull=False)
    words = _words(messages)
    rows = episodes.order_by("-pk").values_list("family_id", "text")[:MAX_EXCLUDED]
    return [episode for episode, text in rows if text in words]


def _words(messages: Sequence[Message]) -> str:
    return "\n".join(map(text_of, messages))


def _stored_window(subject: Subject, session: str, in_tool_loop: bool) -> list[Message]:
    """For a caller that keeps no history: whole turns, each as the user's words and the final answer."""
    window: list[Message] = []
    for part in working_memory(subject, session, WINDOW_MESSAGES):
        if part.role == Role.USER:
            window.append({"role": "user", "content": part.text})
        elif part.role == Role.ASSISTANT and window:
            if window[-1]["role"] == "assistant":
                window.pop()
            window.append({"role": "assistant", "content": part.text})
    # In a tool loop the current turn is already stored, and the caller has sent it again.
    return window[: turn_start(window)] if in_tool_loop else window


def _messages_held(subject: Subject, session: str) -> int:
    length = Func("content", function="jsonb_array_length", output_field=IntegerField())
    return int(subject.observations.filter(session=session).aggregate(held=Sum(length, default=0))["held"])
