"""Forgetting only stops recall, and can be undone."""

from django.utils import timezone

from memories.errors import Conflict
from memories.families import locked_family, record_transition, unarchive
from memories.models import Family
from memories.settle import settle


def forget_memory(family: Family, *, actor: str, reason: str = "") -> None:
    with locked_family(family):
        if family.forgotten_at:
            return
        family.forgotten_at = timezone.now()
        settle(family)
        record_transition(family, "forgotten", actor=actor, reason=reason)


def restore_memory(family: Family, *, actor: str, reason: str = "") -> None:
    """Undo forgetting and archiving."""
    with locked_family(family):
        if family.silenced and not family.forgotten_at:
            raise Conflict("This episode states a forgotten fact; restore that fact")
        if not (family.forgotten_at or family.archived_at):
            return
        family.forgotten_at = None
        unarchive(family)
        settle(family)
        record_transition(family, "restored", actor=actor, reason=reason)
