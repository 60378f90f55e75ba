"""The types and limits that every entry point applies to what callers send."""

import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    JsonValue,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import CoreSchema

from memories.errors import Invalid
from memories.input_caps import check_caps_first
from memories.text.credentials.mask import mask_url_credentials

MAX_BODY_BYTES = 2 * 1024 * 1024
MAX_PARTS = 1000
MAX_QUERY_LENGTH = 8000
MAX_RESULTS = 100
MAX_SCOPE_KEYS = 16
MAX_FIELDS = 100
MAX_IDENTIFIER_LENGTH = 255
MAX_METADATA_BYTES = 16 * 1024
MAX_METADATA_DEPTH = 16
YEARS = range(1900, 2101)
MAX_OFFSET_HOURS = 15

_SURROGATE = re.compile("[\ud800-\udfff]")
_OUR_CLASS = re.compile(r"dictionary or instance of \w+")


def storable(text: str) -> str:
    """PostgreSQL holds neither NUL nor half of a surrogate pair."""
    if "\0" in text:
        raise ValueError("must not contain the NUL character")
    if _SURROGATE.search(text):
        raise ValueError("must not contain a lone surrogate")
    return text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def _storable_if_text(value: object) -> object:
    # Runs first, since Pydantic's own message for a lone surrogate does not say what is wrong.
    return storable(value) if isinstance(value, str) else value


def _moment(value: object) -> datetime:
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            value = None
    if not isinstance(value, datetime):
        raise ValueError("must be an ISO 8601 time, such as 2025-03-01T09:30:00+08:00")
    if value.year not in YEARS:
        raise ValueError(f"must lie between the years {YEARS[0]} and {YEARS[-1]}")
    offset = value.utcoffset() or timedelta()
    if abs(offset) > timedelta(hours=MAX_OFFSET_HOURS) or offset % timedelta(minutes=1):
        raise ValueError(f"its offset must be whole minutes, within {MAX_OFFSET_HOURS} hours of UTC")
    return value if value.tzinfo else value.replace(tzinfo=UTC)


def _metadata(value: object) -> object:
    too_large = ValueError(f"must not exceed {MAX_METADATA_BYTES} bytes")
    pending, count = [(value, 0)], 0
    while pending:
        item, depth = pending.pop()
        if depth > MAX_METADATA_DEPTH:
            raise ValueError(f"must not nest deeper than {MAX_METADATA_DEPTH} levels")
        if isinstance(item, str):
            storable(item)
        elif isinstance(item, dict | list):
            # Each item takes a byte at the least.
            if (count := count + len(item)) > MAX_METADATA_BYTES:
                raise too_large
            pending += ((inner, depth + 1) for inner in ([*item, *item.values()] if isinstance(item, dict) else item))
    if len(json.dumps(value, ensure_ascii=False, allow_nan=False, default=str).encode()) > MAX_METADATA_BYTES:
        raise too_large
    return value


_STORABLE = BeforeValidator(_storable_if_text)
_NOT_BLANK = AfterValidator(_not_blank)
WITHIN_METADATA_LIMITS = BeforeValidator(_metadata)

AnyText = Annotated[str, _STORABLE]
Text = Annotated[str, StringConstraints(min_length=1), _STORABLE, _NOT_BLANK]
Query = Annotated[str, StringConstraints(min_length=1, max_length=MAX_QUERY_LENGTH), _STORABLE, _NOT_BLANK]
Identifier = Annotated[str, StringConstraints(min_length=1, max_length=MAX_IDENTIFIER_LENGTH), _STORABLE, _NOT_BLANK]
Moment = Annotated[datetime, BeforeValidator(_moment)]
# A repository's URL may hold a token. Writes and recalls mask it alike, so they still match.
ScopeValue = Annotated[Identifier, AfterValidator(lambda value: mask_url_credentials(value)[:MAX_IDENTIFIER_LENGTH])]
Scope = Annotated[dict[Identifier, ScopeValue], Field(max_length=MAX_SCOPE_KEYS)]
Metadata = Annotated[dict[str, JsonValue], WITHIN_METADATA_LIMITS]


class Input(BaseModel):
    """The base of every request schema. Give each list and mapping a `max_length`: it is checked before the items."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type[BaseModel], handler: GetCoreSchemaHandler, /) -> CoreSchema:
        schema = handler(source)
        check_caps_first(handler.resolve_ref_schema(schema))
        return schema

    @model_validator(mode="before")
    @classmethod
    def _has_few_fields(cls, data: object) -> object:
        # Pydantic would build an error for each unknown field.
        if isinstance(data, dict) and len(data) > MAX_FIELDS and cls.model_config["extra"] == "forbid":
            raise ValueError(f"must not have more than {MAX_FIELDS} fields")
        return data


Shape = TypeVar("Shape", bound=BaseModel)


def parse(shape: type[Shape], data: object) -> Shape:
    """Validate `data`, or raise `Invalid` with the first field at fault."""
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise invalid_at(first["loc"], first["msg"]) from None


def invalid_at(location: Sequence[str | int], message: str, whole: str = "body") -> Invalid:
    """One of Pydantic's complaints in a caller's terms. Its location also names the branch of a union."""
    field = ".".join(str(step) for step in location if "[" not in str(step)) or whole
    cause = _OUR_CLASS.sub("JSON object", message.removeprefix("Value error, "))
    return Invalid(field.encode(errors="replace").decode()[:MAX_IDENTIFIER_LENGTH], cause)
