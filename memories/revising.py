"""Steps that admission, edits and reviews share. Each runs under the subject's lock."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from django.db.models import F, Q
from django.utils import timezone

from memories.confidence import confidence_of
from memories.families import add_revision, copy_evidence, record_transition
from memories.formation.entities import describe
from memories.models import Evidence, Family, Review, Revision
from memories.models.revision import SYSTEM
from memories.search import index
from memories.settle import settle
from memories.vocabulary import PASSING_TYPES, Decision, FactType, Kind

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


def stronger_type(preferred: str, other: str) -> str:
    """The type of two facts that become one: safety wins, and a lasting type beats a passing one."""
    if (
        other == FactType.SAFETY
        or not preferred
        or (other and preferred in PASSING_TYPES and other not in PASSING_TYPES)
    ):
        return other
    return preferred


def absorb(family: Family, into: Revision, *, actor: str, reason: str) -> list[Evidence]:
    """Mark a family as merged, and let `into` cite what its current revision does. Returns the copies."""
    copies = copy_evidence(family.current_revision.evidence.all(), into)
    into.family.last_seen_at = max(into.family.last_seen_at, family.last_seen_at)
    into.family.type = stronger_type(into.family.type, family.type)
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


def take_back_endings(subject_id: int, said_at: Collection[datetime]) -> None:
    """After statements of these moments were deleted: the facts that they ended hold again, and are disputed again."""
    of_the_moment = Revision.objects.filter(subject_id=subject_id, said_at__in=said_at, family__kind=Kind.SEMANTIC)
    closing = Q(decision=Decision.SUPERSESSION, corrects__isnull=False)
    still_said = of_the_moment.exclude(closing).filter(stated_change=True).values("said_at")
    endings = of_the_moment.filter(closing, family__current_revision=F("pk")).exclude(said_at__in=still_said)
    for ending in endings.select_related("family"):
        family = ending.family
        if (ended := family.revisions.filter(number=ending.corrects or 0).first()) is None:
            continue
        copy_evidence(ending.evidence.all(), ended)
        overtaken = Review.objects.filter(
            Q(existing=family) | Q(rival=family), action="", actor=SYSTEM, resolved_at__isnull=False
        )
        ending.delete()
        reassess(family)
        # Only where both sides say again what they said when it was opened.
        as_they_were = {
            f"{side}__current_revision__recorded_at__lte": F("created_at") for side in ("existing", "rival")
        }
        if overtaken.filter(**as_they_were).update(resolved_at=None, actor=""):
            settle(family)


def reassess(family: Family) -> None:
    """`settle`, with the confidence that the family's evidence now gives."""
    if family.kind == Kind.SEMANTIC:
        family.confidence = confidence_of(family, family.subject.project.policy)
    settle(family)
