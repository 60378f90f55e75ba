"""A restored fact may contradict what was decided or said while it was forgotten. A person then looks at both."""

from collections.abc import Iterator
from datetime import datetime

from memories.history.revising import open_review
from memories.history.withdrawal.spans import merge_chain
from memories.models import Candidate, Family, Review
from memories.models.review import ReviewAction
from memories.vocabulary import Decision

CONFLICTING = (Decision.CONTRADICTION, Decision.SUPERSESSION, Decision.REVISION)


def reopen_conflicts(fact: Family, forgotten_at: datetime) -> None:
    """Under the subject's lock. The caller recomputes the fact's state."""
    for review in fact.rivalries.filter(action=ReviewAction.KEEP_EXISTING):
        sides = (fact, kept := merge_chain(review.existing)[-1])
        is_open = Review.objects.filter(existing__in=sides, rival__in=sides, resolved_at=None).exists()
        if kept != fact and not is_open:
            review.existing, review.action, review.actor, review.resolved_at = kept, "", "", None
            review.save()
    for other in _other_holders_of_key(fact):
        open_review(fact, other, "Its key was given another value while it was forgotten.")
    for other in _said_against(fact, forgotten_at):
        open_review(fact, other, "A conflicting statement arrived while it was forgotten.")


def _other_holders_of_key(fact: Family) -> list[Family]:
    slot = {name: getattr(fact, name) for name in ("subject_id", "key", "speaker", "scope")}
    return list(Family.objects.recallable().filter(**slot).exclude(pk=fact.pk)) if fact.key else []


def _said_against(fact: Family, since: datetime) -> Iterator[Family]:
    """Resolution compares a statement with forgotten facts too, and records what it would have done to each."""
    later = Candidate.objects.filter(subject=fact.subject_id, created_at__gte=since, family__deleting=False)
    for decision in CONFLICTING:
        compared = {"memory_id": str(fact.pk), "revision": fact.current_revision.number, "decision": decision}
        for other in Family.objects.filter(pk__in=later.filter(comparisons__contains=[compared]).values("family")):
            if (other := merge_chain(other)[-1]) != fact:
                yield other
