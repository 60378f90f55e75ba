"""Responses items and Anthropic's content blocks, in the form of chat messages. Nothing is validated here."""

import json
from collections.abc import Mapping
from typing import Any

TOOL_RESULT = "tool_result"
# Where a tool's call has its arguments, by the kind of tool.
ARGUMENT_FIELDS = ("arguments", "input", "action", "actions", "operation", "queries", "code")
# An item of an unknown type that has one of these is refused, since passing it over would lose words.
WORD_FIELDS = ("content", "text", "message", "data")
# The Agents SDK gives this to every item from a provider that has no ids.
NO_ID = "__fake_id__"
# Anthropic's settings on a system message, which may then have no content.
SYSTEM_SETTINGS = frozenset({"clear_at", "output_config"})


def as_chat_message(item: Any) -> Any:
    """An item that says nothing, such as reasoning, becomes an empty message that still has its `type`."""
    if not isinstance(item, dict):
        return item
    kind = item.get("type")
    if kind is None:
        return _untyped(item)
    if not isinstance(kind, str):
        return item
    if kind == "agent_message" and (content := item.get("content", item.get("text"))) is not None:
        # One agent's words to another, which must never pass for the user's.
        return as_chat_message({"type": "message", "role": "assistant", "content": content, "id": item.get("id")})
    if "role" in item or kind == "message":
        # A whole reply of Anthropic's also has its model, its usage and more.
        return {
            name: item[name] for name in ("type", "role", "content", "id", "name") if item.get(name, NO_ID) != NO_ID
        }
    if is_call(kind):
        return {"role": "assistant", "tool_calls": [{"function": call_of(item)}]}
    if kind.endswith("_output"):
        return {"role": "tool", "content": _result_text(item.get("output", item.get("result")))}
    if kind in ("reasoning", "configuration_update") or item.keys().isdisjoint(WORD_FIELDS):
        return {"role": "assistant", "type": kind}
    return item


def as_content_part(block: Any) -> Any:
    """A refusal, a tool's call and a tool's result get their words as `text`."""
    if not isinstance(block, dict) or not isinstance(kind := block.get("type"), str) or "text" in block:
        return block
    if kind.endswith("tool_use"):
        call = call_of(block)
        return {"type": kind, "text": f"{call['name']}({call['arguments']})"}
    if kind.endswith(TOOL_RESULT):
        lead = "Error: " if block.get("is_error") else ""
        return {"type": TOOL_RESULT, "text": lead + _result_text(block.get("content"))}
    words = block.get("refusal", block.get("transcript"))
    return block if words is None else {"type": kind, "text": words}


def is_call(kind: str) -> bool:
    return kind.endswith("_call") or kind == "program"


def call_of(item: Mapping[str, Any]) -> dict[str, Any]:
    """Its name and arguments. A provider's own tool has no name, and goes by its type."""
    given = next((item[field] for field in ARGUMENT_FIELDS if item.get(field) is not None), "")
    try:
        arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    except RecursionError:
        raise ValueError("a tool's arguments are nested too deeply") from None
    return {"name": item.get("name") or str(item.get("type")).removesuffix("_call"), "arguments": arguments}


def _untyped(item: dict[str, Any]) -> dict[str, Any]:
    """A chat message, or one of the Responses items that may leave out their type."""
    if "agent" in item and isinstance(item["agent"], dict | None):
        item = {name: value for name, value in item.items() if name != "agent"}
    if "id" in item and item.keys() <= {"id", "type"}:
        return {"role": "assistant", "type": "item_reference"}
    if item.get("role") == "system" and not SYSTEM_SETTINGS.isdisjoint(item):
        return {name: value for name, value in item.items() if name not in SYSTEM_SETTINGS} | {"type": "message"}
    return item


def _result_text(result: object) -> str:
    """A result is a text, or blocks: of text, of a command's output, or of pages that a search found."""
    blocks = result if isinstance(result, list) else [result]
    texts = (
        text
        for block in blocks
        for text in (map(block.get, ("title", "text", "stdout", "stderr")) if isinstance(block, dict) else [block])
    )
    return "\n".join(text for text in texts if text and isinstance(text, str))
