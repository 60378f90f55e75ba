"""How a store's item is kept as a fact, and which items a filter or a namespace pattern admits."""

import json
import operator
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from langgraph.store.base import InvalidNamespaceError, MatchCondition

from memoryhub_client.models import MemoryRecord, Recalled

# A type of its own, so that an item neither expires as a plan does nor waits for a review as a safety fact does.
ITEM_TYPE = "item"
SCOPE_KEY = "namespace"
# The metadata that lists the namespace's prefixes, by which the hub narrows a search.
PREFIXES = "namespace_prefixes"
ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}

Memory = MemoryRecord | Recalled
Namespace = tuple[str, ...]


def path_of(namespace: Namespace) -> str:
    """What follows the subject. LangGraph allows no dot in a label, but does not check the operations of a `batch`."""
    if any(not label or "." in label for label in namespace[1:]):
        raise InvalidNamespaceError("A namespace's label must not be empty or hold a dot")
    return "." + ".".join(namespace[1:])


def prefixes_of(namespace: Namespace) -> list[str]:
    return [path_of(namespace[:end]) for end in range(2, len(namespace) + 1)]


def is_item(memory: Memory) -> bool:
    """Whether it was put into the store. Any other fact lies directly under its subject, with its id as its key."""
    return bool(memory.key) and memory.scope.keys() == {SCOPE_KEY} and memory.scope[SCOPE_KEY].startswith(".")


def namespace_of(memory: Memory) -> Namespace:
    path = memory.scope[SCOPE_KEY] if is_item(memory) else ""
    return (memory.subject, *filter(None, path.split(".")))


def key_of(memory: Memory) -> str:
    return str(memory.key) if is_item(memory) else memory.id


def text_of(value: Mapping[str, Any]) -> str:
    """The text is the whole value, so that an edit or a deletion in the hub leaves no second copy."""
    text = value.get("text")
    if len(value) == 1 and isinstance(text, str) and text.isprintable() and text[:1] not in ("", " ", "{"):
        return text
    return json.dumps(dict(value), ensure_ascii=False)


def value_of(text: str) -> dict[str, Any]:
    if text.startswith("{"):
        with suppress(ValueError):
            return dict(json.loads(text))
    return {"text": text}


def admits(wanted: Any, value: Any) -> bool:
    """LangGraph's filter: equal values, nested filters, and the operators $eq, $ne, $gt, $gte, $lt and $lte."""
    if not isinstance(wanted, Mapping):
        return bool(value == wanted)
    return all(
        _compares(name, value, inner)
        if name.startswith("$")
        else isinstance(value, dict) and admits(inner, value.get(name))
        for name, inner in wanted.items()
    )


def _compares(name: str, value: Any, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    if name not in ORDERINGS:
        raise ValueError(f"Unsupported operator: {name}")
    try:
        return ORDERINGS[name](value, operand)
    except TypeError:
        return False


def matches(namespace: Namespace, conditions: Sequence[MatchCondition]) -> bool:
    for condition in conditions:
        step = 1 if condition.match_type == "prefix" else -1
        pairs = zip(condition.path[::step], namespace[::step], strict=False)
        if len(namespace) < len(condition.path) or any(wanted not in ("*", label) for wanted, label in pairs):
            return False
    return True
