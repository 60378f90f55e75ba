"""A conversation as OpenAI's messages: `{"messages": [...]}`, a bare list of them, or one alone."""

from collections.abc import Iterator

from memories.errors import Invalid
from memoryhub.integrations.imports.entries import (
    Conversation,
    Fields,
    Format,
    Message,
    Problem,
    fields_of,
    filled,
    identifier_of,
    list_of,
    message_of,
    problem,
    time_of,
    within_limit,
)
from memoryhub.integrations.messages import INSTRUCTIONS, WORDS, storable_message

SUBJECT_FIELDS = ("subject", "user_id", "user")
SESSION_FIELDS = ("session", "session_id", "conversation_id")
TIME_FIELDS = ("observed_at", "timestamp", "created_at", "created", "create_time", "time", "date")


def is_message(value: object) -> bool:
    return isinstance(value, dict) and "role" in value and "memory" not in value


def stands_alone(value: object) -> bool:
    """Whether a message names its own subject or session, as a row of a table does."""
    return isinstance(value, dict) and any(filled(value, *SUBJECT_FIELDS, *SESSION_FIELDS))


def is_chat(record: Fields) -> bool:
    """A list of users has roles too, so some message must also have a field for its words."""
    listed = record.get("messages", [record])
    return isinstance(listed, list) and any(is_message(each) and not each.keys().isdisjoint(WORDS) for each in listed)


def read_chat(record: Fields) -> Conversation:
    if "messages" not in record:
        return Conversation(Format.CHAT, identifier_of(record, *SESSION_FIELDS), None, list(_messages([record])))
    messages = list(_messages(within_limit(list_of(record["messages"], "messages"), "messages")))
    return Conversation(
        Format.CHAT, identifier_of(record, *SESSION_FIELDS, "id"), time_of(record, *TIME_FIELDS), messages
    )


def _messages(listed: list[object]) -> Iterator[Message | Problem]:
    for number, value in enumerate(listed, 1):
        position = f"message {number}"
        try:
            message = fields_of(value, "message")
            role = str(message.get("role")).strip().lower()
            if role in INSTRUCTIONS:
                continue
            if not any(field in message for field in WORDS):
                raise Invalid("content", "is missing, and a message's text is read from no other field")
            body = storable_message({**message, "role": role}) | {"id": identifier_of(message, "id")}
            yield message_of(position, body, time_of(message, *TIME_FIELDS))
        except Invalid as error:
            yield problem(position, error)
