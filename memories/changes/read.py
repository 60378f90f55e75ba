"""Reads a project's feed from a cursor."""

import base64
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import AwareDatetime, Field, TypeAdapter

from memories.changes.publish import publish
from memories.errors import Conflict, Invalid
from memories.models import Change, ChangeType, Project

LATEST = "latest"
LOST = (
    "cursor: the feed does not go on from there. It is past retention, a backup was restored since, or it is another "
    f"project's. Take the cursor '{LATEST}', list the memories again, and go on from that"
)

# A change's position, and its time, which tells it from another that has the same position after a restore.
_CURSOR: TypeAdapter[tuple[int, datetime | None]] = TypeAdapter(
    tuple[Annotated[int, Field(ge=1, lt=2**63)], AwareDatetime] | tuple[Literal[0], None]
)


@dataclass(frozen=True)
class ChangeRecord:
    id: int
    type: ChangeType
    subject_id: int
    memory_id: UUID | None
    erasure_id: UUID | None
    at: datetime

    @classmethod
    def of(cls, row: Change) -> Self:
        return cls(row.position, ChangeType(row.type), row.subject_id, row.memory_id, row.erasure_id, row.at)


@dataclass(frozen=True)
class ChangePage:
    items: list[ChangeRecord]
    next: str


def read_changes(
    project: Project, cursor: str | None, limit: int, subjects: Callable[[], Collection[int]] | None = None
) -> ChangePage:
    """With no cursor, from the oldest that is kept. `subjects` gives the ids of the only subjects that are wanted."""
    position, at = _decoded(cursor) if cursor and cursor != LATEST else (0, None)
    publish(project.pk)
    feed = project.changes.order_by("position")
    last = feed.last()
    if cursor == LATEST:
        return ChangePage([], _encoded(last))

    later = feed.filter(position__gt=position, position__lte=last.position if last else 0)
    # Asked only now, so that a subject which is new since the request began is not passed over.
    rows = list((later.filter(subject_id__in=subjects()) if subjects else later)[:limit])
    # Checked last: retention deletes the oldest first, so if the cursor's change is still held, none after it went.
    if cursor and (position or last):
        held = feed.filter(position=position, at=at) if at else feed.filter(position=1)
        if not held.exists():
            raise Conflict(LOST)
    return ChangePage([ChangeRecord.of(row) for row in rows], _encoded(rows[-1] if len(rows) == limit else last))


def _encoded(change: Change | None) -> str:
    place = (change.position, change.at) if change else (0, None)
    return base64.urlsafe_b64encode(_CURSOR.dump_json(place)).decode().rstrip("=")


def _decoded(cursor: str) -> tuple[int, datetime | None]:
    try:
        return _CURSOR.validate_json(base64.urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise Invalid("cursor", "it is not one that this list returned") from None
