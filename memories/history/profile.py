"""A subject's profile: the current facts, grouped by type."""

from django.db.models import Q
from django.utils import timezone

from memories.history.records import MemoryRecord, load_records
from memories.models import Family, Subject
from memories.vocabulary import FactType, Kind


def profile_of(subject: Subject) -> dict[str, list[MemoryRecord]]:
    """The facts that hold now, by type: pinned first, then by confidence, then newest first."""
    now = timezone.now()
    facts = Family.objects.recallable().filter(
        Q(valid_until=None) | Q(valid_until__gt=now), subject=subject, kind=Kind.SEMANTIC, valid_from__lte=now
    )
    profile: dict[str, list[MemoryRecord]] = {}
    for record in load_records(facts.order_by("type", "-pinned", "-confidence", "-last_seen_at", "pk")):
        profile.setdefault(record.type or FactType.PROFILE.value, []).append(record)
    return profile
