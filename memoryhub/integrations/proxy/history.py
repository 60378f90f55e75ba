"""A chat's history: replacing it with a summary and its last messages, and not recalling what it already says."""

from collections.abc import Iterable, Sequence
from itertools import groupby, takewhile
from uuid import UUID

from django.db.models import Func, IntegerField, Sum

from memories.models import Candidate, Observation, Project, Subject
from memories.summaries.working_memory import latest_messages, working_memory
from memories.text.credentials.answers import as_if_asked, bare_answer, mask_answer
from memories.text.credentials.mask import MASK, mask_credentials
from memories.text.removal.context_tag import without_context_blocks
from memories.text.tokens import count_tokens
from memories.vocabulary import Kind, Role
from memoryhub.integrations.messages import INSTRUCTIONS
from memoryhub.integrations.proxy.chat import Message, has_history, role_of, text_of, turn_start
from retrieval.context.build import DEFAULT_MAX_TOKENS
from retrieval.types import MAX_EXCLUDED

WINDOW_MESSAGES = 8
# How far back the question is looked for, behind the calls and results of its tools.
TOOL_LOOP_MESSAGES = 60
RETRIES_READ = 10
# Where history is replaced, the block may spend this share of what was saved, and never has less than the minimum.
BLOCK_SHARE = 0.25
MIN_BLOCK_TOKENS = 200


def shortened(messages: Sequence[Message], subject: Subject, session: str, summary: str) -> list[Message]:
    """Drop old messages that the hub has stored and summarised. System prompts and the current turn stay."""
    start = turn_start(messages)
    instructions = [message for message in messages[:start] if role_of(message) in INSTRUCTIONS]
    history = [message for message in messages[:start] if role_of(message) not in INSTRUCTIONS]
    if not history:
        in_tool_loop = has_history(messages[start:])
        return [*instructions, *_stored_window(subject, session, in_tool_loop), *messages[start:]]

    # The caller's own copy of the window is the better one: it has the tool calls and the pictures.
    cut = turn_start(history[: max(0, len(history) - WINDOW_MESSAGES + 1)])
    if not summary or _messages_held(subject, session) < _fewest_stored(history[:cut]):
        return list(messages)
    return [*instructions, *history[cut:], *messages[start:]]


def block_budget(whole: Sequence[Message], kept: Sequence[Message]) -> int:
    """The context block's token budget, small enough that dropping history still saves tokens."""
    if len(kept) >= len(whole):
        return DEFAULT_MAX_TOKENS
    saved = count_tokens(_words(whole)) - count_tokens(_words(kept))
    return min(DEFAULT_MAX_TOKENS, max(MIN_BLOCK_TOKENS, int(saved * BLOCK_SHARE)))


def episodes_in(messages: Sequence[Message], project: Project, subject: str, session: str) -> list[UUID]:
    """The episodes already in the prompt. Recall excludes them, since they would crowd out other memories."""
    observations = Observation.objects.in_project(project).filter(subject__name=subject, session=session)
    latest = observations.order_by("-observed_at").values("pk")[: len(messages)]
    episodes = Candidate.objects.filter(observation__in=latest, kind=Kind.EPISODIC, family__isnull=False)
    words = _words(messages)
    rows = episodes.order_by("-pk").values_list("family_id", "text")[:MAX_EXCLUDED]
    return [episode for episode, text in rows if text in words]


def last_question(project: Project, subject: str, session: str) -> str:
    """The user's last stored words, for a call that holds only the results of tools."""
    found = Subject.objects.called(project, subject).first()
    parts = latest_messages(found, session, TOOL_LOOP_MESSAGES) if found else []
    return next((part.text for part in reversed(parts) if part.role == Role.USER), "")


def without_password(query: str, messages: Sequence[Message], project: Project, subject: str, session: str) -> str:
    """The user's words as a query. The recall log could not tell a bare password without its question."""
    if not bare_answer(query):
        return query
    earlier = [(role_of(message), text_of(message)) for message in messages[: turn_start(messages)]]
    if all(role != "assistant" for role, _ in earlier) and (found := Subject.objects.called(project, subject).first()):
        earlier = [(part.role or "", part.text) for part in latest_messages(found, session, WINDOW_MESSAGES)]
    # In a retry, the answer is stored already.
    since = takewhile(lambda one: one[0] != "user" or MASK in one[1], reversed(earlier))
    return as_if_asked(query) if any(mask_answer(text, query) != query for _, text in since) else query


def last_other_turn(project: Project, subject: str, session: str, asked: Sequence[Message]) -> str:
    """The id of the session's latest observation in which the user said something else than this."""
    said = [text_of(message) for message in asked if role_of(message) == "user"]
    same = ("", _squeezed(said), _squeezed(map(as_if_asked, said)))
    stored = Observation.objects.in_project(project).filter(subject__name=subject, session=session)
    for observation in stored.order_by("-observed_at", "-received_at").only("content")[:RETRIES_READ]:
        if _squeezed(part.text for part in observation.parts if part.role == Role.USER) not in same:
            return str(observation.pk)
    return ""


def _squeezed(texts: Iterable[str]) -> str:
    """The words as they are stored."""
    return "".join("".join(mask_credentials(without_context_blocks(text)).split()) for text in texts)


def _fewest_stored(messages: Sequence[Message]) -> int:
    """An answer is stored as one message, however many items it has."""
    runs = groupby(messages, role_of)
    return sum(1 if role == "assistant" else len(list(run)) for role, run in runs)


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
