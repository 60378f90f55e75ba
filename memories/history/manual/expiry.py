"""Setting or clearing a memory's end by hand."""

from datetime import datetime

from memories.errors import Conflict
from memories.history.families import locked_family
from memories.history.revising import reassess, restate
from memories.models import Family
from memories.vocabulary import Decision

REASON = "Its end was changed."


def set_end(family: Family, end: datetime | None, *, actor: str) -> None:
    """Correct the current revision with the same words and another end. With none, its type's lifetime applies."""
    with locked_family(family):
        if family.merged_into_id:
            raise Conflict(f"This memory was merged into {family.merged_into_id}")
        current = family.current_revision
        if end != current.valid_until or end != family.valid_until:
            in_its_place = {"corrects": current.number, "valid_from": family.valid_from, "valid_until": end}
            restate(current, family, Decision.REVISION, REASON, evidence=None, actor=actor, **in_its_place)
            reassess(family)
