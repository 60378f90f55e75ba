"""A person's answer to a contradiction, and taking it back."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db.models import Max, Q
from django.utils import timezone
from pydantic import BaseModel, ValidationError

from memories.editing import checked_text, rewrite
from memories.errors import Conflict, Invalid, NotFound
from memories.families import copy_evidence, locked, record_transition, unarchive
from memories.inputs import Identifier
from memories.models import Family, Review, Revision
from memories.models.review import ReviewAction
from memories.revising import absorb, open_review, reassess, restate
from memories.vocabulary import Decision


class Effects(BaseModel):
    """What an action did to the existing fact. No remembered text, so that none stays behind in it."""

    added_revision: int = 0
    replaced_revision: int = 0
    was_edited: bool = False
    old_type: Identifier | None = None
    # The rival's other disputes, which passed to the existing fact along with the rival's text.
    opened_reviews: list[UUID] = []


def resolve_review(review: Review, action: ReviewAction | str, *, actor: str, text: str = "") -> None:
    action, text = _checked(action, text)
    with _locked(review):
        if review.resolved_at:
            raise Conflict(f"This review is already decided: {review.action or 'a later statement settled it'}")
        if not Review.objects.open().filter(pk=review.pk).exists():
            raise Conflict("This review is already decided: one of its facts was forgotten or merged")
        review.action, review.actor, review.resolved_at = action, actor, timezone.now()
        review.save()
        effects = Effects()
        if action is ReviewAction.KEEP_EXISTING:
            review.rival.forgotten_at = review.resolved_at
            record_transition(review.rival, "forgotten", actor=actor, reason="A review kept the existing fact.")
        elif action is not ReviewAction.KEEP_BOTH:
            effects = _replace(review, action, text)
        review.effects = effects.model_dump(mode="json", exclude_defaults=True)
        review.save(update_fields=["effects"])
        reassess(review.rival)
        reassess(review.existing)


def undo_review(review: Review, *, actor: str) -> None:
    """Open the review again, with both facts saying what they did before it."""
    with _locked(review):
        if not review.action:
            raise Conflict("This review has no decision to undo")
        if Review.objects.filter(existing=review.existing, rival=review.rival, resolved_at=None).exists():
            raise Conflict("Another review of these two facts is open")
        if review.action == ReviewAction.KEEP_EXISTING and review.rival.forgotten_at:
            review.rival.forgotten_at = None
            record_transition(review.rival, "restored", actor=actor, reason="A review was undone.")
        elif review.action not in (ReviewAction.KEEP_EXISTING, ReviewAction.KEEP_BOTH):
            _put_back(review, actor)
        review.action, review.actor, review.resolved_at, review.effects = "", "", None, {}
        review.save()
        reassess(review.rival)
        reassess(review.existing)


def _checked(action: str, text: str) -> tuple[ReviewAction, str]:
    if action not in list(ReviewAction):
        raise Invalid("action", f"must be one of {', '.join(ReviewAction)}")
    if action == ReviewAction.MERGE:
        if not text.strip():
            raise Invalid("text", "merge needs the text that replaces both facts")
        return ReviewAction.MERGE, checked_text(text)
    if text:
        raise Invalid("text", "only merge takes a text")
    return ReviewAction(action), ""


@contextmanager
def _locked(review: Review) -> Iterator[None]:
    with locked(review.subject_id):
        fresh = Review.objects.filter(existing__deleting=False, rival__deleting=False).select_related(
            "existing", "rival"
        )
        try:
            review.refresh_from_db(from_queryset=fresh)
        except Review.DoesNotExist:
            raise NotFound("No such review") from None
        yield


def _replace(review: Review, action: ReviewAction, text: str) -> Effects:
    """The existing family takes the rival's text, or the merged one, and the rival is merged into it."""
    existing, rival, actor = review.existing, review.rival, review.actor
    old, new = existing.current_revision, rival.current_revision
    effects = Effects(replaced_revision=old.number, was_edited=existing.edited, old_type=existing.type or None)
    unarchive(existing)
    if action is ReviewAction.MERGE:
        reason = "A review merged two conflicting facts."
        revision = rewrite(existing, text, actor=actor, reason=reason)
        copy_evidence(old.evidence.all(), revision)
    else:
        changed = action is ReviewAction.CHANGED
        reason = "A review found that things had changed." if changed else "A review found that the old fact was wrong."
        revision = restate(
            new,
            existing,
            Decision.SUPERSESSION if changed else Decision.REVISION,
            reason,
            actor=actor,
            corrects=None if changed else old.number,
            # The rival takes over even where it was said first.
            valid_from=max(rival.valid_from, existing.valid_from),
            said_at=max(new.said_at, old.said_at),
            position=max(new.position, old.position + 1),
            stated_change=True,
        )
    effects.added_revision = revision.number
    for other in Review.objects.open().filter(Q(existing=rival) | Q(rival=rival)):
        third = other.rival if other.existing_id == rival.pk else other.existing
        if third != existing and (passed_on := open_review(third, existing, other.reason)):
            effects.opened_reviews.append(passed_on.pk)
    absorb(rival, revision, actor=actor, reason=reason)
    return effects


def _put_back(review: Review, actor: str) -> None:
    existing, rival = review.existing, review.rival
    effects, added, replaced = _recorded(review)
    if review.action == ReviewAction.MERGE:
        for row in rival.current_revision.evidence.all():
            added.evidence.filter(observation=row.observation_id, part=row.part, start=row.start).delete()
    else:
        # What was said in the rival's words since then is the rival's evidence.
        copy_evidence(added.evidence.all(), rival.current_revision)
    restate(replaced, existing, Decision.REVISION, "A review was undone.", actor=actor, corrects=added.number)
    existing.edited, existing.type, rival.merged_into = effects.was_edited, effects.old_type or "", None
    record_transition(rival, "unmerged", actor=actor, reason="A review was undone.")
    passed_on = existing.rivalries.filter(pk__in=effects.opened_reviews, resolved_at=None)
    passed_on.update(resolved_at=timezone.now(), actor=actor)


def _recorded(review: Review) -> tuple[Effects, Revision, Revision]:
    """The effects, with the revision that they added and the one that it replaced, if nothing has built on them."""
    revisions = review.existing.revisions
    try:
        effects = Effects.model_validate(review.effects)
        added, replaced = revisions.get(number=effects.added_revision), revisions.get(number=effects.replaced_revision)
    except (ValidationError, Revision.DoesNotExist):
        raise Conflict("This review cannot be undone: a revision that it touched was deleted") from None
    moved_on = revisions.aggregate(last=Max("number"))["last"] != added.number
    if moved_on or review.rival.merged_into_id != review.existing_id or _is_gone(review.existing):
        raise Conflict("This review cannot be undone: the fact has changed since")
    return effects, added, replaced


def _is_gone(family: Family) -> bool:
    return bool(family.merged_into_id or family.forgotten_at)
