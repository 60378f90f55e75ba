"""Steps that admission, edits and reviews share. Each runs under the subject's lock."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from memories.confidence import confidence_of
from memories.families import add_revision, copy_evidence, record_transition
from memories.formation.entities import describe
from memories.models import Evidence, Family, Review, Revision
from memories.models.revision import SYSTEM
from memories.search import index
from memories.settle import settle
from memories.vocabulary import Decision, Kind

_WHAT_WAS_SAID = ("text", "valid_from", "valid_until", "stated_change", "said_at", "position", "utc_offset")


def restate(
    source: Revision,
    family: Family,
    decision: Decision,
    reason: str,
    *,
    evidence: Collection[Evidence] | None = None,
    **changes: object,
) -> Revision:
    """Add what `source` says to `family` as a further revision, with its evidence unless other is given."""
    fields = {name: getattr(source, name) for name in _WHAT_WAS_SAID} | changes
    revision = describe(Revision(family=family, decision=decision, reason=reason, **fields))
    add_revision(revision, index.prepare([revision.text])[0])
    copy_evidence(source.evidence.all() if evidence is None else evidence, revision)
    return revision


def absorb(family: Family, into: Revision, *, actor: str, reason: str) -> list[Evidence]:
    """Mark a family as merged, and let `into` cite what its current revision does. Returns the copies."""
    copies = copy_evidence(family.current_revision.evidence.all(), into)
    into.family.last_seen_at = max(into.family.last_seen_at, family.last_seen_at)
    family.merged_into = into.family
    settle(family)
    record_transition(family, "merged", actor=actor, reason=reason)
    return copies


def open_review(existing: Family, rival: Family, reason: str) -> Review | None:
    """None where one is open between the two already. The caller settles either of them."""
    sides = (existing, rival)
    if Review.objects.filter(existing__in=sides, rival__in=sides, resolved_at=None).exists():
        return None
    return Review.objects.create(subject_id=rival.subject_id, existing=existing, rival=rival, reason=reason)


def close_overtaken_reviews(family: Family, *, actor: str = SYSTEM, except_with: Collection[UUID] = ()) -> None:
    """The family no longer says what was disputed. Such a review has no action, and nothing to undo."""
    reviews = Review.objects.filter(Q(existing=family) | Q(rival=family), resolved_at=None)
    reviews.exclude(existing__in=except_with).exclude(rival__in=except_with).update(
        resolved_at=timezone.now(), actor=actor
    )


def reassess(family: Family) -> None:
    """`settle`, with the confidence that the family's evidence now gives."""
    if family.kind == Kind.SEMANTIC:
        family.confidence = confidence_of(family, family.subject.project.policy)
    settle(family)
