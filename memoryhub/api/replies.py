"""Rendering and paging."""

import base64
from dataclasses import dataclass
from typing import Annotated, Generic, Self, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from django.http import HttpResponse
from pydantic import BaseModel, Field, TypeAdapter, ValidationInfo, model_validator
from pydantic_core import to_json

from memories.errors import Invalid
from memories.inputs import MAX_IDENTIFIER_LENGTH, MAX_RESULTS, Identifier, Moment

Item = TypeVar("Item")
Row = TypeVar("Row", bound=Model)

_POSITION = TypeAdapter(tuple[Moment, Identifier])


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next: str | None = None


class QueryInput(BaseModel):
    """A query string. Ninja drops unknown names, and a misspelt filter must not mean "everything"."""

    @model_validator(mode="after")
    def _has_no_unknown_name(self, info: ValidationInfo) -> Self:
        for name in info.context["request"].GET if info.context else ():
            if name not in type(self).model_fields:
                raise Invalid(name[:MAX_IDENTIFIER_LENGTH], "no such query parameter")
        return self


class Paging(QueryInput):
    cursor: Identifier | None = None
    limit: Annotated[int, Field(ge=1, le=MAX_RESULTS)] = MAX_RESULTS


def reply(record: object, status: int = 200) -> HttpResponse:
    """Render records as they are. A route's `response=` only documents them, which spares validating our own output."""
    return HttpResponse(to_json(record), status=status, content_type="application/json")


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
