"""Rendering and paging."""

import base64
import json
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from django.http import HttpResponse
from pydantic import BaseModel, Field
from pydantic_core import to_json

from memories.errors import Invalid
from memories.inputs import MAX_RESULTS, Identifier

Item = TypeVar("Item")
Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next: str | None = None


class Paging(BaseModel):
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
            moment, pk = json.loads(base64.urlsafe_b64decode(paging.cursor))
            after = datetime.fromisoformat(moment)
            rows = rows.filter(Q(created_at__gt=after) | Q(pk__gt=pk), created_at__gte=after)
        except (ValueError, TypeError, ValidationError):
            raise Invalid("cursor", "it is not one that this list returned") from None
    found = list(rows[: paging.limit + 1])
    if len(found) <= paging.limit:
        return found, None
    last = found[paging.limit - 1]
    position = to_json([last.serializable_value("created_at"), last.pk])
    return found[: paging.limit], base64.urlsafe_b64encode(position).decode()
