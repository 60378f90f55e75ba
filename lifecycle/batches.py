"""Reading a subject's memories in batches of bounded size."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from memories.models import Family, Subject
from memories.models.family import FamilyQuerySet

ACTOR = "maintenance"
BATCH_SIZE = 500
# How many earlier memories a new one is compared with. The bound keeps the cost linear in a subject's size.
LOOK_BACK = 1000


@dataclass(frozen=True)
class Position:
    created_at: str
    pk: str

    @classmethod
    def of(cls, family: Family) -> "Position":
        return cls(family.created_at.isoformat(), str(family.pk))


def next_batch(families: FamilyQuerySet, after: Position | None) -> list[Family]:
    if after:
        later = Q(created_at__gt=after.created_at) | Q(pk__gt=after.pk)
        families = families.filter(later, created_at__gte=after.created_at)
    return list(families.select_related("current_revision").order_by("created_at", "pk")[:BATCH_SIZE])


def preceding(families: FamilyQuerySet, batch: Sequence[Family]) -> list[Family]:
    """Up to `LOOK_BACK` memories created just before the batch, oldest first."""
    first = batch[0]
    earlier = families.filter(Q(created_at__lt=first.created_at) | Q(pk__lt=first.pk), created_at__lte=first.created_at)
    return list(earlier.select_related("current_revision").order_by("-created_at", "-pk")[:LOOK_BACK])[::-1]


def since_last_run(families: FamilyQuerySet, subject: Subject) -> FamilyQuerySet:
    return families.filter(created_at__gte=subject.maintained_at) if subject.maintained_at else families
