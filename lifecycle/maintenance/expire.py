"""Recording that facts have expired, and applying changed lifetimes.

The rule is `memories.history.state.periods_of`, and recall checks expiry without this job.
"""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, prefetch_related_objects
from django.utils import timezone

from lifecycle.batches import ACTOR
from memories.history.families import record_transition
from memories.history.state import periods_of, recompute_state
from memories.jobs.lease import Lease
from memories.models import Family, Subject, Transition
from memories.models.family import FamilyQuerySet
from memories.timeline import current
from memories.vocabulary import Kind

ACTION = "expired"


def newly_expired(families: FamilyQuerySet) -> FamilyQuerySet:
    recorded = Transition.objects.filter(
        memory_id=OuterRef("pk"), action=ACTION, created_at__gte=OuterRef("valid_until")
    )
    return families.recallable().filter(~Exists(recorded), kind=Kind.SEMANTIC, valid_until__lte=timezone.now())


def may_expire(subject: Subject) -> FamilyQuerySet:
    can_end = Q(valid_until__isnull=False) | Q(type__in=subject.project.policy.lifecycle.lifetime_days)
    return Family.objects.recallable().filter(can_end, subject=subject, kind=Kind.SEMANTIC)


def expire(lease: Lease, batch: Sequence[Family]) -> None:
    policy, now = lease.job.project.policy, timezone.now()
    with lease.step():
        rows = Family.objects.recallable().filter(pk__in=[family.pk for family in batch])
        families = list(rows)
        prefetch_related_objects(families, "revisions")
        for family in families:
            period = current(periods_of(family, policy), now)
            if (period.revision.pk, period.end) != (family.current_revision_id, family.valid_until):
                recompute_state(family)
        for family in newly_expired(rows):
            record_transition(family, ACTION, actor=ACTOR, reason="Its validity, or its type's lifetime, has ended.")
