"""Rendering and paging."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Generic, Self, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    GetCoreSchemaHandler,
    TypeAdapter,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import CoreSchema, to_json

from memories.errors import Invalid
from memories.input_caps import check_caps_first
from memories.inputs import MAX_IDENTIFIER_LENGTH, MAX_RESULTS, Identifier, Moment

Item = TypeVar("Item")
Row = TypeVar("Row", bound=Model)

# A file name has 255 bytes at most, and a character up to four.
MAX_NAME_CHARACTERS = 56

_POSITION = TypeAdapter(tuple[Moment, Identifier])


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next: str | None = None


def _from_json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError('must be a JSON object, such as {"name": "value"}') from None


# A query parameter that is written as JSON.
AsJson = Annotated[
    Item, BeforeValidator(_from_json), WithJsonSchema({"type": "string", "contentMediaType": "application/json"})
]


class QueryInput(BaseModel):
    """A query string. Ninja drops unknown names, and a misspelt filter must not mean "everything"."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type[BaseModel], handler: GetCoreSchemaHandler, /) -> CoreSchema:
        schema = handler(source)
        check_caps_first(handler.resolve_ref_schema(schema))
        return schema

    @model_validator(mode="after")
    def _has_no_unknown_name(self, info: ValidationInfo) -> Self:
        for name in info.context["request"].GET if info.context else ():
            if name not in type(self).model_fields:
                raise Invalid(name[:MAX_IDENTIFIER_LENGTH], "no such query parameter")
        return self


class Paging(QueryInput):
    cursor: Identifier | None = None
    limit: Annotated[int, Field(ge=1, le=MAX_RESULTS)] = MAX_RESULTS


def download(export: Iterator[bytes], about: str) -> StreamingHttpResponse:
    """An export, as a file that is named after whom it is about."""
    name = re.sub(r"[^\w@.+-]+", "-", about)[:MAX_NAME_CHARACTERS].strip("-.")
    headers = {"Content-Disposition": content_disposition_header(True, f"memoryhub-{name or 'export'}.json")}
    return StreamingHttpResponse(export, content_type="application/json", headers=headers)


def reply(record: object, status: int = 200) -> HttpResponse:
    """Render records as they are. A route's `response=` only documents them, which spares validating our own output."""
    return HttpResponse(to_json(record), status=status, content_type="application/json")


class EarlyReply(HttpResponse):
    """A record, with work that is done once it has been sent. That is when a WSGI server closes a response."""

    def __init__(self, record: object, afterwards: list[Callable[[], None]]) -> None:
        super().__init__(to_json(record), content_type="application/json")
        self._afterwards = afterwards

    def close(self) -> None:
        try:
            while self._afterwards:
                self._afterwards.pop(0)()
        finally:
            super().close()


def page_of(rows: QuerySet[Row], paging: Paging) -> tuple[list[Row], str | None]:
    """Oldest first by `created_at`, so that rows added or deleted between two pages shift nothing."""
    rows = rows.order_by("created_at", "pk")
    if paging.cursor:
        try:
            after, pk = _POSITION.validate_json(base64.urlsafe_b64decode(paging.cursor))
            rows = rows.filter(Q(created_at__gt=after) | Q(pk__gt=pk), created_at__gte=after)
        except (ValueError, ValidationError):
            raise Invalid("cursor", "it is not one that this list returned") from None
    found = list(rows[: paging.limit + 1])
    if len(found) <= paging.limit:
        return found, None
    last = found[paging.limit - 1]
    position = to_json([last.serializable_value("created_at"), str(last.pk)])
    return found[: paging.limit], base64.urlsafe_b64encode(position).decode()
