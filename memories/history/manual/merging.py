"""Merges two memories by hand, and takes such a merge back.

A merge is recorded as a closed review of the two, whose effects say what to undo.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.utils import timezone
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from memories.errors import Conflict, Invalid
from memories.history.families import locked_family, record_transition, unarchive
from memories.history.manual.editing import checked_reason, refuse_merged, refuse_stale
from memories.history.revising import absorb, reassess, stronger_type
from memories.inputs import MAX_IDENTIFIER_LENGTH, AnyText
from memories.models import Candidate, Evidence, Family, Review, Revision
from memories.vocabulary import Kind

# The records of merges that have not been undone.
BY_HAND = Q(action="", effects__has_key="gains")

Label = Annotated[AnyText, Field(max_length=MAX_IDENTIFIER_LENGTH)]


class Gains(BaseModel):
    """The fields that a memory changed by taking in another, each with its value before and after."""

    type: tuple[Label, Label] | None = None
    topic: tuple[Label, Label] | None = None
    key: tuple[Label, Label] | None = None
    pinned: tuple[bool, bool] | None = None
    edited: tuple[bool, bool] | None = None
    last_seen_at: tuple[AwareDatetime, AwareDatetime] | None = None

    def take_back(self, family: Family) -> None:
        """What was changed again since stays as it is."""
        for name, change in self:
            if change and getattr(family, name) == change[1]:
                setattr(family, name, change[0])


class MergeEffects(BaseModel):
    gains: Gains
    # The memories that had been merged into the one that was merged.
    moved: list[UUID] = []


@contextmanager
def noting_gains(family: Family) -> Iterator[Gains]:
    """Gives the gains that the family makes within the block."""
    before = {name: getattr(family, name) for name in Gains.model_fields}
    yield (gains := Gains())
    for name, value in before.items():
        if value != getattr(family, name):
            setattr(gains, name, (value, getattr(family, name)))


def take_in(family: Family, into: Revision, *, actor: str, reason: str) -> None:
    """`absorb`, where a person decided it: the pin and the key pass to the memory that remains."""
    into.family.pinned |= family.pinned
    into.family.key = into.family.key or family.key
    absorb(family, into, actor=actor, reason=reason)


def merge_memories(
    family: Family, into: Family, *, actor: str, reason: str = "", expected_revision: int | None = None
) -> bool:
    """`into` keeps its text and gains the other's evidence. The other keeps its history, and leaves recall.

    False where they were merged already.
    """
    reason = checked_reason(reason)
    if family.pk == into.pk:
        raise Invalid("into", "a memory cannot be merged into itself")
    if any(getattr(family, name) != getattr(into, name) for name in ("subject_id", "speaker", "kind", "scope")):
        raise Invalid("into", "both memories must have the same subject, speaker, kind and scope")
    if family.kind == Kind.SUMMARY:
        raise Invalid("into", "summaries cannot be merged")
    with locked_family(family), locked_family(into):
        if family.merged_into_id == into.pk:
            return False
        for side in (family, into):
            refuse_merged(side)
            if side.forgotten_at or side.silenced:
                raise Conflict("A forgotten memory must be restored before it is merged")
        refuse_stale(family, expected_revision)
        now = timezone.now()
        if would_lapse(family, into, now):
            raise Conflict("It holds at a time when the other memory does not; merge them the other way round")

        unarchive(into)
        moved = list(family.merged.values_list("pk", flat=True))
        family.merged.update(merged_into=into)
        into.current_revision.family = into
        with noting_gains(into) as gains:
            take_in(family, into.current_revision, actor=actor, reason=reason)
        effects = MergeEffects(gains=gains, moved=moved).model_dump(mode="json", exclude_none=True)
        Review.objects.create(
            subject_id=family.subject_id, existing=into, rival=family, actor=actor, resolved_at=now, effects=effects
        )
        reassess(into)
        return True


def would_lapse(family: Family, into: Family, now: datetime) -> bool:
    """Whether the merge would end a fact that still holds, at once or sooner than it ends by itself."""
    if family.kind != Kind.SEMANTIC or (family.valid_until and family.valid_until <= now):
        return False
    if into.valid_from > max(now, family.valid_from):
        return True
    if into.valid_until is None:
        return False
    # An end that comes only from a type's lifetime is worked out again after the merge.
    is_stated = into.current_revision.valid_until is not None
    return into.valid_until <= now or (
        is_stated and not (family.valid_until and family.valid_until <= into.valid_until)
    )


def merges_by_hand(family: Family) -> QuerySet[Review]:
    """The record of the merge that `unmerge_memory` would take back, if there is one."""
    return family.rivalries.filter(BY_HAND, existing=F("rival__merged_into"))


def unmerge_memory(family: Family, *, actor: str, reason: str = "") -> bool:
    """Make a memory that was merged by hand stand by itself again. False where it does already."""
    reason = checked_reason(reason)
    with locked_family(family):
        if (into := family.merged_into) is None:
            return False
        try:
            record = merges_by_hand(family).get()
            effects = MergeEffects.model_validate(record.effects)
        except (Review.DoesNotExist, ValidationError):
            raise Conflict("Only the latest merge by hand can be undone; a review is undone as a review") from None
        refuse_merged(into)
        if into.forgotten_at or into.deleting:
            raise Conflict("The memory that it was merged into is forgotten; restore that first")

        # The record stays, which keeps compaction from merging the two again.
        Review.objects.filter(pk=record.pk).update(effects={})
        into.merged.filter(pk__in=effects.moved).update(merged_into=family)
        family.merged_into = None
        family.save(update_fields=["merged_into"])
        _take_back_evidence(family, into)
        take_back(effects.gains, into)
        record_transition(family, "unmerged", actor=actor, reason=reason)
        reassess(into)
        reassess(family)
        return True


def take_back(gains: Gains, family: Family) -> None:
    """Undo the gains, except what a memory that is still merged into it would have given it too."""
    gains.take_back(family)
    for other in family.merged.all():
        if gains.type:
            family.type = stronger_type(family.type, other.type)
        if gains.pinned:
            family.pinned |= other.pinned


def _take_back_evidence(family: Family, into: Family) -> None:
    """Words that gave both memories stay with both, and no revision is left without evidence."""
    place = ("observation_id", "part", "start")
    lent = set(family.current_revision.evidence.values_list(*place))
    lent -= set(Candidate.objects.filter(family=into).values_list(*place))
    for revision in into.revisions.prefetch_related("evidence"):
        rows = revision.evidence.all()
        copies = [row.pk for row in rows if (row.observation_id, row.part, row.start) in lent]
        if len(copies) < len(rows):
            Evidence.objects.filter(pk__in=copies).delete()
