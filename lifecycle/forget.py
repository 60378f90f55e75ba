"""Forgetting only stops recall, and can be undone."""

from django.utils import timezone

from memories.editing import checked_reason
from memories.errors import Conflict
from memories.families import locked_family, record_transition, unarchive
from memories.models import Family
from memories.revising import open_review
from memories.settle import settle


def forget_memory(family: Family, *, actor: str, reason: str = "") -> None:
    reason = checked_reason(reason)
    with locked_family(family):
        if family.forgotten_at:
            return
        family.forgotten_at = timezone.now()
        settle(family)
        record_transition(family, "forgotten", actor=actor, reason=reason)


def restore_memory(family: Family, *, actor: str, reason: str = "") -> None:
    """Undo forgetting and archiving."""
    reason = checked_reason(reason)
    with locked_family(family):
        if family.silenced and not family.forgotten_at:
            raise Conflict("This episode states a forgotten fact; restore that fact")
        if not (family.forgotten_at or family.archived_at):
            return
        family.forgotten_at = None
        unarchive(family)
        for rival in _other_holders_of_key(family):
            open_review(family, rival, "Its key was given another value while it was forgotten.")
        settle(family)
        record_transition(family, "restored", actor=actor, reason=reason)


def _other_holders_of_key(family: Family) -> list[Family]:
    if not family.key or family.merged_into_id:
        return []
    slot = {name: getattr(family, name) for name in ("subject_id", "key", "speaker", "scope")}
    return list(Family.objects.recallable().filter(**slot).exclude(pk=family.pk))
