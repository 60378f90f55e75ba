"""Idle memories of low value leave the search tables. `include_archived` and restore still reach them."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from lifecycle.batches import ACTOR
from memories.jobs.lease import Lease
from memories.models import Evidence, Family, Subject, Transition
from memories.models.family import FamilyQuerySet
from memories.policy.lifecycle import LifecyclePolicy
from memories.search import index
from memories.vocabulary import FactType, Kind

# Said once and never asked for, these still bind: nobody repeats what they cannot eat.
BINDING_TYPES = (FactType.SAFETY, FactType.CONSTRAINT, FactType.RULE)


def idle_and_of_low_value(families: FamilyQuerySet, policy: LifecyclePolicy) -> FamilyQuerySet:
    """Idleness counts on our clock, from the last change or use, so imported history does not vanish on arrival."""
    if policy.archive_idle_days is None:
        return families.none()
    now = timezone.now()
    cutoff = now - timedelta(days=policy.archive_idle_days)
    standing_facts = Evidence.objects.filter(
        episode=OuterRef("pk"), revision__family__kind=Kind.SEMANTIC, revision__family__archived_at=None
    )
    weak_fact = Q(confidence__lte=policy.archive_confidence) & ~Q(type__in=BINDING_TYPES)
    return (
        families.recallable()
        .filter(pinned=False, disputed=False, updated_at__lt=cutoff)
        .filter(
            Q(~Exists(standing_facts), kind=Kind.EPISODIC)
            | Q(Q(valid_until__lte=now) | (weak_fact & Q(edited=False)), kind=Kind.SEMANTIC)
        )
        .exclude(type=FactType.SAFETY)
        .exclude(use__last_used_at__gte=cutoff)
        .exclude(use__usefulness__gt=0)
    )


def may_archive(subject: Subject) -> FamilyQuerySet:
    return idle_and_of_low_value(Family.objects.filter(subject=subject), subject.project.policy.lifecycle)


def archive(lease: Lease, batch: Sequence[Family]) -> None:
    with lease.step():
        subject = lease.subject
        # Asked again under the lock: one may have been pinned since.
        ids = list(may_archive(subject).filter(pk__in=[family.pk for family in batch]).values_list("pk", flat=True))
        Family.objects.filter(pk__in=ids).update(archived_at=timezone.now())
        index.remove(ids)
        reason = f"Of low value, and unused for {subject.project.policy.lifecycle.archive_idle_days} days."
        Transition.objects.bulk_create(
            Transition(subject=subject, memory_id=pk, action="archived", actor=ACTOR, reason=reason) for pk in ids
        )
        Subject.objects.filter(pk=subject.pk).update(facts_version=F("facts_version") + 1)
