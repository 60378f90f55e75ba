"""The two steps that give a chat memory, for the integrations: recall before the model's turn, and store after it."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from memoryhub_client.async_hub import AsyncMemoryHub
from memoryhub_client.errors import ApiError, Unreachable
from memoryhub_client.sync_hub import MemoryHub

MAX_QUERY_LENGTH = 8000
# For a turn with no words, such as a picture. Safety facts and the profile come whatever the query.
ANY_QUERY = "What matters about the user?"
PASSING_STATUSES = (413, 429)

AnyHub = MemoryHub | AsyncMemoryHub | None
# Several are searched together, such as a person and their team. What is said is stored in the first.
Subjects = str | Sequence[str]

logger = logging.getLogger("memoryhub_client")


def blocking(hub: AnyHub) -> MemoryHub:
    """The integrations call from threads, since a framework may run each turn on another event loop."""
    return MemoryHub(**vars(hub.connection)) if isinstance(hub, AsyncMemoryHub) else hub or MemoryHub()


def storable(text: str) -> str:
    """Without what the hub refuses: NUL, and half of a surrogate pair."""
    return text.replace("\0", "").encode(errors="replace").decode()


def query_of(text: str) -> str:
    """A text that is too long loses its middle: the question about a pasted document stands at its start or end."""
    query = storable(text).strip()
    if len(query) > MAX_QUERY_LENGTH:
        query = query[: MAX_QUERY_LENGTH // 2] + query[-MAX_QUERY_LENGTH // 2 :]
    return query or ANY_QUERY


class ChatMemory:
    def __init__(self, hub: AnyHub, scope: Mapping[str, str] | None = None, max_tokens: int | None = None) -> None:
        self._hub = blocking(hub)
        self._scope = scope
        self._max_tokens = max_tokens

    def recall(self, subjects: Subjects, said: Sequence[str], session: str | None) -> str:
        """The context block for what the user has just said, or an empty string."""
        query = query_of("\n".join(said))
        with _going_on("The model is called without memory"):
            found = self._hub.context(subjects, query, session=session, scope=self._scope, max_tokens=self._max_tokens)
            return found.context
        return ""

    def store(self, subjects: Subjects, messages: Sequence[Mapping[str, str]], session: str | None) -> None:
        subject = subjects if isinstance(subjects, str) else subjects[0]
        cleaned = [{**message, "content": storable(message["content"])} for message in messages]
        if spoken := [message for message in cleaned if message["content"].strip()]:
            with _going_on("The turn was not stored"):
                self._hub.observe(subject, messages=spoken, session=session, scope=self._scope)


@contextmanager
def _going_on(loss: str) -> Iterator[None]:
    """A chat outlives an outage of the hub, or a turn that is too large. A wrong key or subject is raised."""
    try:
        yield
    except (Unreachable, ApiError) as error:
        if isinstance(error, ApiError) and error.status < 500 and error.status not in PASSING_STATUSES:
            raise
        logger.warning("%s: %s", loss, error)
