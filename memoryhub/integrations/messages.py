"""OpenAI-shaped messages, as other people's clients and logs hold them."""

from collections.abc import Mapping

INSTRUCTIONS = ("system", "developer")
WORDS = ("content", "refusal", "tool_calls", "function_call")


def storable_message(message: Mapping[str, object]) -> dict[str, object]:
    """Without the fields that providers add. Only a user's `name` is a speaker: on a tool's output it is the tool's."""
    speaker = message.get("name") if message.get("role") == "user" else None
    stored = {field: message.get(field) for field in ("role", *WORDS)} | {"name": speaker or None}
    # mem0's callers give a picture as one part, with no list around it.
    return stored | {"content": [stored["content"]]} if isinstance(stored["content"], dict) else stored
