"""Reading a conversation of a ChatGPT export. It is a tree, and only the current branch is imported."""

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
from memoryhub.integrations.imports.readers.chatgpt_marks import CITATION, as_shown

SPOKEN = ("text", "multimodal_text")


def is_chatgpt(record: Fields) -> bool:
    mapping = record["mapping"]
    return isinstance(mapping, dict) and any(isinstance(node, dict) and "message" in node for node in mapping.values())


def read_chatgpt(record: Fields) -> Conversation:
    if record.get("is_do_not_remember"):
        raise Invalid("is_do_not_remember", "the person asked that this conversation not be remembered")
    mapping = fields_of(record["mapping"], "mapping")
    nodes = {name: fields_of(node, "a node of mapping") for name, node in mapping.items() if node is not None}
    return Conversation(
        Format.CHATGPT,
        identifier_of(record, "conversation_id", "id"),
        time_of(record, "create_time"),
        list(_messages(within_limit(_kept_branch(nodes, identifier_of(record, "current_node")), "mapping"))),
        as_shown,
    )


def _kept_branch(nodes: dict[str, Fields], leaf: str | None) -> list[Fields]:
    if leaf not in nodes:
        parents = {identifier_of(node, "parent") for node in nodes.values()}
        leaves = [name for name in reversed(nodes) if name not in parents]
        leaf = max(leaves or nodes, key=lambda name: _written_at(nodes[name]), default=None)
    branch: dict[str, Fields] = {}
    while leaf is not None and leaf in nodes:
        if leaf in branch:
            raise Invalid("mapping", "its parents form a loop")
        branch[leaf] = nodes[leaf]
        leaf = identifier_of(nodes[leaf], "parent")
    return list(reversed(branch.values()))


def _written_at(node: Fields) -> float:
    moment = time_of(fields_of(node.get("message") or {}, "message"), "create_time")
    return moment.timestamp() if moment else 0


def _messages(branch: list[Fields]) -> Iterator[Message | Problem]:
    for number, value in enumerate(filter(None, (node.get("message") for node in branch)), 1):
        position = f"message {number}"
        try:
            message = fields_of(value, "message")
            role = str(fields_of(message.get("author"), "author").get("role")).strip().lower()
            if role not in ("system", "tool") and _was_shown(message):
                text = _text(fields_of(message.get("content") or {}, "content"))
                text = CITATION.sub("", text) if role == "assistant" else text
                body = {"role": role, "content": text, "id": identifier_of(message, "id")}
                yield message_of(position, body, time_of(message, "create_time"))
        except Invalid as error:
            yield problem(position, error)


def _was_shown(message: Fields) -> bool:
    hidden = fields_of(message.get("metadata") or {}, "metadata").get("is_visually_hidden_from_conversation")
    return not hidden and message.get("recipient") in (None, "", "all")


def _text(content: Fields) -> str:
    if (content.get("content_type") or "text") not in SPOKEN:
        return ""
    # A part is text, the transcript of speech, or a pointer to a picture.
    parts = (part.get("text") if isinstance(part, dict) else part for part in list_of(content.get("parts"), "parts"))
    return "\n".join(part for part in parts if part and isinstance(part, str))
