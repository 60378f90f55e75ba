"""Archiving idle memories of low value: they leave the search index, until restored or asked for explicitly."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from lifecycle.batches import ACTOR
from memories.changes.record import record_changes
from memories.jobs.lease import Lease
from memories.knowledge.attributes import SINGLE_VALUED
from memories.models import ChangeType, Evidence, Family, Subject, Transition
from memories.models.family import FamilyQuerySet
from memories.policy.lifecycle import LifecyclePolicy
from memories.search import index
from memories.vocabulary import FactType, Kind
from retrieval.usage.roll_up import roll_up

# These types, like a name or a birthday, stay in force even if they were said once and never recalled.
BINDING_TYPES = (FactType.SAFETY, FactType.CONSTRAINT, FactType.RULE)


def idle_and_of_low_value(families: FamilyQuerySet, policy: LifecyclePolicy) -> FamilyQuerySet:
    """Memories to archive. Idle time counts from the last change or use here, so imports start fresh."""
    if policy.archive_idle_days is None:
        return families.none()
    now = timezone.now()
    cutoff = now - timedelta(days=policy.archive_idle_days)
    unarchived_facts = Evidence.objects.filter(
        episode=OuterRef("pk"), revision__family__kind=Kind.SEMANTIC, revision__family__archived_at=None
    )
    weak_fact = Q(confidence__lte=policy.archive_confidence) & ~Q(type__in=BINDING_TYPES) & ~Q(topic__in=SINGLE_VALUED)
    return (
        families.recallable()
        .filter(pinned=False, disputed=False, updated_at__lt=cutoff)
        .filter(
            Q(~Exists(unarchived_facts), kind=Kind.EPISODIC)
            | Q(Q(valid_until__lte=now) | (weak_fact & Q(edited=False)), kind=Kind.SEMANTIC)
        )
        .exclude(type=FactType.SAFETY)
        .exclude(use__last_used_at__gte=cutoff)
        .exclude(use__usefulness__gt=0)
    )


def may_archive(subject: Subject) -> FamilyQuerySet:
    return idle_and_of_low_value(Family.objects.filter(subject=subject), subject.project.policy.lifecycle)


def archive(lease: Lease, batch: Sequence[Family]) -> None:
    roll_up(lease.job.project_id)  # for the uses of the last moments
    with lease.step():
        subject = lease.subject
        # Checked again under the lock: a memory may have been pinned or used since.
        ids = list(may_archive(subject).filter(pk__in=[family.pk for family in batch]).values_list("pk", flat=True))
        Family.objects.filter(pk__in=ids).update(archived_at=timezone.now())
        index.remove(ids)
        record_changes(ChangeType.CHANGED, subject.pk, ids)
        reason = f"Of low value, and unused for {subject.project.policy.lifecycle.archive_idle_days} days."
        Transition.objects.bulk_create(
            Transition(subject=subject, memory_id=pk, action="archived", actor=ACTOR, reason=reason) for pk in ids
        )
        Subject.objects.filter(pk=subject.pk).update(facts_version=F("facts_version") + 1)
