"""OpenAI-shaped messages, as other people's clients and logs hold them."""

from collections.abc import Mapping

INSTRUCTIONS = ("system", "developer")
TOOL_ROLES = ("tool", "function")
WORDS = ("content", "refusal", "tool_calls", "function_call")


def storable_message(message: Mapping[str, object]) -> dict[str, object]:
    """Drop provider-specific fields. Keep `name` only on a user's message, where it is the speaker."""
    speaker = message.get("name") if message.get("role") == "user" else None
    stored = {field: message.get(field) for field in ("role", "audio", *WORDS)} | {"name": speaker or None}
    # mem0's callers give a picture as one part, with no list around it.
    return stored | {"content": [stored["content"]]} if isinstance(stored["content"], dict) else stored
