"""What Claude remembers of its user: `memories.json`, or a file in an export's `memories` folder.

Claude wrote it, about the user and in the third person. So it is kept as an assistant's words, which can be recalled
but state no fact, and cannot retire one that the user stated.
"""

import re
from collections.abc import Iterator
from datetime import datetime

from memories.errors import Invalid
from memoryhub.integrations.imports.entries import (
    Conversation,
    Fields,
    Format,
    Message,
    Problem,
    fields_of,
    list_of,
    message_of,
    problem,
    time_of,
    within_limit,
)

SESSION = "claude-memory"
# With one id for all, a paragraph is known by its words, and a later export adds only those that are new.
MESSAGE_ID = "memory"
HEADING = re.compile(r"#{1,6} .*|\*\*?[^*]+\*\*?:?|-{3,}")


def is_claude_memory(record: Fields) -> bool:
    kinds = {"conversations_memory": str, "project_memories": dict, "memory_files": list}
    return any(isinstance(record.get(name), kind) for name, kind in kinds.items())


def read_claude_memory(record: Fields) -> Conversation:
    projects = fields_of(record.get("project_memories") or {}, "project_memories")
    notes = [
        {"content": record.get("conversations_memory")},
        *({"content": text} for text in projects.values()),
        *list_of(record.get("memory_files"), "memory_files"),
    ]
    messages = [message for number, note in enumerate(notes, 1) for message in _messages(f"message {number}", note)]
    return Conversation(Format.CLAUDE, SESSION, None, within_limit(messages, "memory_files"))


def _messages(position: str, note: object) -> Iterator[Message | Problem]:
    try:
        fields = fields_of(note, "message")
        text = fields.get("content") or ""
        if not isinstance(text, str):
            raise Invalid("content", "must be text, and not empty")
        yield from _paragraphs(position, text, time_of(fields, "updated_at"))
    except Invalid as error:
        yield problem(position, error)


def _paragraphs(position: str, text: str, time: datetime | None) -> Iterator[Message]:
    """A heading stays with the paragraph that follows it."""
    lines: list[str] = []
    has_body = False
    for line in within_limit([*text.splitlines(), ""], "content"):
        if line.strip():
            lines.append(line)
            has_body = has_body or not HEADING.fullmatch(line.strip())
        elif has_body:
            yield message_of(position, {"role": "assistant", "content": "\n".join(lines), "id": MESSAGE_ID}, time)
            lines, has_body = [], False
