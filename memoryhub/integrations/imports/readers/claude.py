"""A conversation of a Claude export: a list, in which newer exports link each message to its parent."""

from collections.abc import Iterator

from memories.errors import Invalid
from memoryhub.integrations.imports.entries import (
    Conversation,
    Fields,
    Format,
    Message,
    Problem,
    fields_of,
    identifier_of,
    list_of,
    message_of,
    problem,
    time_of,
    within_limit,
)
from memoryhub.integrations.imports.readers.claude_memory import is_claude_memory, read_claude_memory

NO_PARENT = "00000000-0000-4000-8000-000000000000"


def is_claude(record: Fields) -> bool:
    if "chat_messages" not in record:
        return is_claude_memory(record)
    listed = record["chat_messages"]
    return listed == [] or (isinstance(listed, list) and any(isinstance(m, dict) and "sender" in m for m in listed))


def read_claude(record: Fields) -> Conversation:
    if "chat_messages" not in record:
        return read_claude_memory(record)
    listed = within_limit(list_of(record["chat_messages"], "chat_messages"), "chat_messages")
    kept = _kept_branch(listed, identifier_of(record, "current_leaf_message_uuid"))
    return Conversation(
        Format.CLAUDE, identifier_of(record, "uuid", "id"), time_of(record, "created_at"), list(_messages(listed, kept))
    )


def _kept_branch(listed: list[object], leaf: str | None) -> list[int]:
    """The indexes of the current branch. A message with no known parent follows the one before it."""
    messages = [value if isinstance(value, dict) else {} for value in listed]
    places = {identifier_of(message, "uuid"): place for place, message in enumerate(messages)}
    places.pop(None, None)
    places[NO_PARENT] = -1
    place = places.get(leaf, len(messages) - 1)
    branch: dict[int, None] = {}
    while place >= 0:
        if place in branch:
            raise Invalid("chat_messages", "their parents form a loop")
        branch[place] = None
        place = places.get(identifier_of(messages[place], "parent_message_uuid"), place - 1)
    return list(reversed(branch))


def _messages(listed: list[object], kept: list[int]) -> Iterator[Message | Problem]:
    for place in kept:
        position = f"message {place + 1}"
        try:
            message = fields_of(listed[place], "message")
            sender = str(message.get("sender")).strip().lower()
            if sender not in ("human", "user", "assistant"):
                raise Invalid("sender", "must be human or assistant")
            role = "assistant" if sender == "assistant" else "user"
            body = {"role": role, "content": _content(message), "id": identifier_of(message, "uuid")}
            yield message_of(position, body, time_of(message, "created_at"))
        except Invalid as error:
            yield problem(position, error)


def _content(message: Fields) -> object:
    """The text blocks where there are any, since `text` then also holds placeholders for tools and thinking."""
    content = message.get("content")
    if isinstance(content, list):
        blocks = (block for block in content if isinstance(block, dict) and block.get("type") == "text")
        content = [block for block in blocks if block.get("text")]
    return content or message.get("text")
