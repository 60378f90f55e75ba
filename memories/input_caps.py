"""Bounds the work of validating a list or a mapping.

Left alone, Pydantic checks a mapping's length after its items, and builds an error for every bad item. A small body
can hold hundreds of thousands of those, even where each list is within its cap.
"""

from collections.abc import Callable, Sized
from typing import Any

from pydantic_core import PydanticKnownError, core_schema

# By Pydantic's name for the schema: what JSON gives for it, and what its error messages call it.
COLLECTIONS: dict[str, tuple[type[Sized], str]] = {
    "list": (list, "List"),
    "tuple": (list, "List"),
    "set": (list, "List"),
    "frozenset": (list, "List"),
    "dict": (dict, "Dictionary"),
}
NOT_SCHEMAS = ("default", "metadata", "serialization")


def check_caps_first(node: Any) -> None:
    """Change a core schema in place: each collection checks its `max_length` first, and stops at its first bad item."""
    if isinstance(node, list | tuple):
        for inner in node:
            check_caps_first(inner)
    elif isinstance(node, dict) and not node.get("fail_fast"):
        kind = node.get("type")
        for name, inner in node.items():
            if not (isinstance(kind, str) and name in NOT_SCHEMAS):
                check_caps_first(inner)
        if isinstance(kind, str) and kind in COLLECTIONS:
            node["fail_fast"] = True
            if "max_length" in node:
                collection: Any = dict(node)
                node.clear()
                check = _length_check(kind, collection["max_length"])
                node.update(core_schema.no_info_before_validator_function(check, collection))


def _length_check(kind: str, most: int) -> Callable[[Any], Any]:
    given_as, name = COLLECTIONS[kind]

    def check_length(value: Any) -> Any:
        if isinstance(value, given_as) and len(value) > most:
            raise PydanticKnownError("too_long", {"field_type": name, "max_length": most, "actual_length": len(value)})
        return value

    return check_length
