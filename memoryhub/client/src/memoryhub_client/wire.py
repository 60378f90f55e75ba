"""Python values as JSON, and JSON as the records in `models`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from datetime import datetime
from functools import cache
from types import NoneType, UnionType
from typing import Any, Generic, Protocol, TypeVar, Union, get_args, get_origin, get_type_hints
from uuid import UUID

Item = TypeVar("Item")


class PydanticModel(Protocol):
    def model_dump(self, *, mode: str, exclude_none: bool) -> dict[str, Any]: ...


# As a model provider's SDK takes or returns it.
Message = Mapping[str, Any] | PydanticModel


@dataclass(frozen=True)
class Page(Generic[Item]):
    """`next` is the `cursor` of the following page, if there is one."""

    items: list[Item]
    next: str | None


def to_json(value: object) -> str:
    return json.dumps(value, default=_plain, allow_nan=False, ensure_ascii=False, separators=(",", ":"))


def to_parameter(value: object) -> str:
    """As it goes into a query string."""
    plain = json.loads(written := to_json(value))
    return plain if isinstance(plain, str) else written


def _plain(value: Any) -> object:
    if isinstance(value, datetime):
        # To Python a time without a zone is local; the hub would read it as UTC.
        return (value if value.tzinfo else value.astimezone()).isoformat()
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return list(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True)
    raise TypeError(f"A value of type {type(value).__name__} cannot be sent as JSON")


def from_json(shape: Any, data: Any) -> Any:
    """A field that only a later hub sends is passed over, and one that an earlier hub lacks is None."""
    origin, arguments = get_origin(shape), get_args(shape)
    if data is None:
        return None
    if origin in (Union, UnionType):
        kinds = [kind for kind in arguments if kind is not NoneType]
        return from_json(kinds[0], data) if len(kinds) == 1 else data
    if origin is Page:
        return Page([from_json(arguments[0], item) for item in data["items"]], data.get("next"))
    if origin is list:
        return [from_json(arguments[0], item) for item in data]
    if origin is dict:
        return {name: from_json(arguments[1], item) for name, item in data.items()}
    if isinstance(shape, type) and is_dataclass(shape):
        return shape(**{name: from_json(kind, data.get(name)) for name, kind in _fields_of(shape).items()})
    return datetime.fromisoformat(data) if shape is datetime else data


@cache
def _fields_of(record: type) -> dict[str, Any]:
    return get_type_hints(record)
