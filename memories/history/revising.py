"""Revision steps that fact resolution, edits and reviews share. Each runs under the subject's lock."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from django.db.models import F, Q
from django.utils import timezone

from memories.history.confidence import confidence_of
from memories.history.describe import describe
from memories.history.families import add_revision, copy_evidence, record_transition
from memories.history.state import recompute_state
from memories.models import Evidence, Family, Review, Revision
from memories.models.revision import SYSTEM
from memories.search import index
from memories.vocabulary import OWN, PASSING_TYPES, Decision, EntityKind, FactType, Kind, Topic

_WORDING = ("text", "question", "value", "side_values", "value_holds", "topic", "about", "ends")
_WHEN_IT_WAS_SAID = ("valid_from", "valid_until", "stated_change", "said_at", "position", "utc_offset")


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
    is_reworded = changes.get("text", source.text) != source.text
    kept = _WHEN_IT_WAS_SAID if is_reworded else _WORDING + _WHEN_IT_WAS_SAID
    fields = {name: getattr(source, name) for name in kept} | changes
    revision = describe(Revision(family=family, decision=decision, reason=reason, **fields))
    add_revision(revision, index.without_model(revision.full_text, twin=source))
    copy_evidence(source.evidence.all() if evidence is None else evidence, revision)
    return revision


def take_labels_of(revision: Revision, family: Family) -> None:
    """An earlier revision holds again, and with it what the fact was about then. The caller recomputes the state."""
    if {family.topic, revision.topic} <= set(Topic) and revision.topic != Topic.OTHER and not family.edited:
        family.topic = revision.topic
    if revision.about and revision.about != family.about:
        people = family.mentions.exclude(entity__kind=EntityKind.ORGANISATION).order_by("pk")
        family.about = revision.about
        family.entity_id = None if revision.about in OWN else people.values_list("entity", flat=True).first()


def stronger_type(preferred: str, other: str) -> str:
    """The type of two facts that become one: safety wins, and a lasting type beats a temporary one."""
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
    if family.speaker != into.family.speaker:
        into.family.speaker = ""
    family.merged_into = into.family
    recompute_state(family)
    record_transition(family, "merged", actor=actor, reason=reason)
    return copies


def open_review(existing: Family, rival: Family, reason: str) -> Review | None:
    """Open a review, or return None if the two have one open. The caller recomputes the state of either."""
    sides = (existing, rival)
    if Review.objects.filter(existing__in=sides, rival__in=sides, resolved_at=None).exists():
        return None
    return Review.objects.create(subject_id=rival.subject_id, existing=existing, rival=rival, reason=reason)


def close_overtaken_reviews(family: Family, *, actor: str = SYSTEM, except_with: Collection[UUID] = ()) -> None:
    """Close the family's open reviews, once it no longer says what was disputed. They get no action to undo."""
    reviews = Review.objects.filter(Q(existing=family) | Q(rival=family), resolved_at=None)
    reviews.exclude(existing__in=except_with).exclude(rival__in=except_with).update(
        resolved_at=timezone.now(), actor=actor
    )


def take_back_endings(subject_id: int, said_at: Collection[datetime]) -> None:
    """After statements made at these times are deleted, restore the facts that they ended, and their reviews."""
    said_together = Revision.objects.filter(subject_id=subject_id, said_at__in=said_at, family__kind=Kind.SEMANTIC)
    closing = Q(decision=Decision.SUPERSESSION, corrects__isnull=False)
    still_said = said_together.exclude(closing).filter(stated_change=True).values("said_at")
    endings = said_together.filter(closing, family__current_revision=F("pk")).exclude(said_at__in=still_said)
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
            recompute_state(family)


def reassess(family: Family, *, is_new: bool = False) -> None:
    """`recompute_state`, with the confidence that the family's evidence now gives."""
    if family.kind == Kind.SEMANTIC:
        family.confidence = confidence_of(family, family.subject.project.policy)
    recompute_state(family, is_new=is_new)
