"""Resolves and undoes reviews of contradictions. `review.rival` is the conflicting memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from uuid import UUID

from django.db.models import Max, Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone
from pydantic import BaseModel, ValidationError

from memories.errors import Conflict, Invalid, NotFound
from memories.history.families import copy_evidence, locked, record_transition, unarchive
from memories.history.manual.editing import checked_text, refuse_stale, rewrite
from memories.history.manual.labelling import Rewording, read_rewording
from memories.history.manual.merging import Gains, noting_gains, take_back, take_in
from memories.history.revising import open_review, reassess, restate
from memories.inputs import Identifier
from memories.models import Evidence, Family, Review, Revision
from memories.models.review import ReviewAction
from memories.vocabulary import Decision, Origin, Topic

REASONS = {
    ReviewAction.KEEP_EXISTING: "A review kept the existing fact.",
    ReviewAction.CHANGED: "A review found that things had changed.",
    ReviewAction.CORRECTED: "A review found that the old fact was wrong.",
    ReviewAction.MERGE: "A review merged two conflicting facts.",
}
UNDONE = "A review was undone."

# Sent last in the transaction, with the `family` that a review forgot or restored, for the ledger in `lifecycle`.
forgetting_changed = Signal()


class Effects(BaseModel):
    """What an action did to the existing fact. No remembered text, so that none stays behind in it."""

    added_revision: int = 0
    last_revision: int = 0
    replaced_revision: int = 0
    gains: Gains | None = None
    # What release 0.1.0 recorded in place of the gains.
    was_edited: bool = False
    old_type: Identifier | None = None
    # The conflicting memory's other reviews, which moved to the existing fact along with its text.
    opened_reviews: list[UUID] = []


def resolve_review(
    review: Review,
    action: ReviewAction | str,
    *,
    actor: str,
    text: str = "",
    expected_existing_revision: int | None = None,
    expected_rival_revision: int | None = None,
) -> None:
    action, text = _checked(action, text)
    rewording = read_rewording(review.existing, text) if text else None
    with _locked(review):
        if review.resolved_at:
            raise Conflict(f"This review is already decided: {review.action or 'a later statement settled it'}")
        if not Review.objects.open().filter(pk=review.pk).exists():
            raise Conflict("This review is already decided: one of its facts was forgotten or merged")
        refuse_stale(review.existing, expected_existing_revision, "expected_existing_revision")
        refuse_stale(review.rival, expected_rival_revision, "expected_rival_revision")
        review.action, review.actor, review.resolved_at = action, actor, timezone.now()
        review.save()
        effects = Effects()
        if action is ReviewAction.KEEP_EXISTING:
            review.rival.forgotten_at = review.resolved_at
            record_transition(review.rival, "forgotten", actor=actor, reason=REASONS[action])
        elif action is not ReviewAction.KEEP_BOTH:
            effects = _replace(review, action, text, rewording)
        review.effects = effects.model_dump(mode="json", exclude_defaults=True)
        review.save(update_fields=["effects"])
        reassess(review.rival)
        reassess(review.existing)
        if action is ReviewAction.KEEP_EXISTING:
            forgetting_changed.send(Review, family=review.rival)


def undo_review(review: Review, *, actor: str, own: bool = False) -> None:
    """Open the review again, with both facts saying what they did before it. `own` refuses another's decision."""
    with _locked(review):
        if not review.action:
            raise Conflict("This review has no decision to undo")
        if own and review.actor != actor:
            raise Conflict("Somebody else has decided this review since")
        if Review.objects.filter(existing=review.existing, rival=review.rival, resolved_at=None).exists():
            raise Conflict("Another review of these two facts is open")
        restores = review.action == ReviewAction.KEEP_EXISTING and review.rival.forgotten_at is not None
        if restores:
            review.rival.forgotten_at = None
            record_transition(review.rival, "restored", actor=actor, reason=UNDONE)
        elif review.action not in (ReviewAction.KEEP_EXISTING, ReviewAction.KEEP_BOTH):
            _undo_replacement(review, actor)
        review.action, review.actor, review.resolved_at, review.effects = "", "", None, {}
        review.save()
        reassess(review.rival)
        reassess(review.existing)
        if restores:
            forgetting_changed.send(Review, family=review.rival)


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


def _replace(review: Review, action: ReviewAction, text: str, rewording: Rewording | None) -> Effects:
    """Merge the conflicting memory into the existing one, which takes its text or the operator's."""
    existing, rival, actor = review.existing, review.rival, review.actor
    replaced, reason = existing.current_revision, REASONS[action]
    again_from = existing_holds_again_from(review) if action is ReviewAction.CHANGED else None
    unarchive(existing)
    with noting_gains(existing) as gains:
        if action is ReviewAction.MERGE:
            added = [_combine(review, text, rewording)]
        elif again_from:
            added = _put_in_history(review, again_from)
        else:
            added = [_take_over(review, action)]
        # A text that only enters the history is in conflict with nothing.
        opened = [] if again_from else _pass_on_reviews(review)
        take_in(rival, added[0], actor=actor, reason=reason)
    return Effects(
        added_revision=added[0].number,
        last_revision=added[-1].number,
        replaced_revision=replaced.number,
        gains=gains,
        opened_reviews=opened,
    )


def existing_holds_again_from(review: Review) -> datetime | None:
    """Where the conflicting statement only arrived late: when the existing fact was said after it."""
    existing, rival, new = review.existing, review.rival, review.rival.current_revision
    # "I moved last May" is news when it is said. A start that the caller gave is taken as it is.
    is_backdated = new.valid_from < new.said_at and new.meant_from is None
    last_true = rival.valid_from if is_backdated else max(rival.valid_from, rival.last_seen_at)
    # A plan that begins later is overtaken by whatever is said after it.
    known_from = existing.valid_from if is_backdated else min(existing.valid_from, existing.current_revision.said_at)
    if last_true < known_from:
        return existing.valid_from
    return _said_since(review, last_true).values_list("observed_at", flat=True).first()


def _said_since(review: Review, moment: datetime) -> QuerySet[Evidence]:
    """The existing fact's evidence from after that moment, as far as it was known when the review was opened."""
    known = review.existing.current_revision.evidence.filter(observation__received_at__lt=review.created_at)
    return known.filter(observed_at__gt=moment).exclude(observation__origin=Origin.OPERATOR).order_by("observed_at")


def _combine(review: Review, text: str, rewording: Rewording | None) -> Revision:
    existing, old, new = review.existing, review.existing.current_revision, review.rival.current_revision
    ends = [None if one.ends else one.valid_until for one in (old, new)]
    until = max(filter(None, ends)) if all(ends) else None
    revision = rewrite(
        existing, text, rewording, actor=review.actor, reason=REASONS[ReviewAction.MERGE], valid_until=until
    )
    copy_evidence(old.evidence.all(), revision)
    return revision


def _take_over(review: Review, action: ReviewAction) -> Revision:
    """The conflicting text becomes current, even where it was said first."""
    existing, rival, changed = review.existing, review.rival, action is ReviewAction.CHANGED
    old, new = existing.current_revision, rival.current_revision
    if rival.topic and existing.topic in ("", *Topic):
        existing.topic = rival.topic
    return restate(
        new,
        existing,
        Decision.SUPERSESSION if changed else Decision.REVISION,
        REASONS[action],
        actor=review.actor,
        corrects=None if changed else old.number,
        valid_from=max(rival.valid_from, existing.valid_from),
        said_at=max(new.said_at, old.said_at),
        position=max(new.position, old.position + 1),
        stated_change=True,
    )


def _put_in_history(review: Review, again_from: datetime) -> list[Revision]:
    """The conflicting text holds from its own date, until the existing one was said."""
    existing, rival, reason = review.existing, review.rival, REASONS[ReviewAction.CHANGED]
    old, new, decided = existing.current_revision, rival.current_revision, {"actor": review.actor}
    added = [
        restate(new, existing, Decision.SUPERSESSION, reason, evidence=None, valid_from=rival.valid_from, **decided)
    ]
    if again_from > existing.valid_from:
        since = list(_said_since(review, rival.valid_from))
        when = {"valid_from": again_from, "said_at": again_from}
        added.append(restate(old, existing, Decision.SUPERSESSION, reason, evidence=since, **when, **decided))
    return added


def _pass_on_reviews(review: Review) -> list[UUID]:
    """Open the conflicting memory's other reviews against the existing one, which now has its text."""
    opened = []
    for other in Review.objects.open().filter(Q(existing=review.rival) | Q(rival=review.rival)):
        third = other.rival if other.existing_id == review.rival_id else other.existing
        if third != review.existing and (passed_on := open_review(third, review.existing, other.reason)):
            opened.append(passed_on.pk)
    return opened


def _undo_replacement(review: Review, actor: str) -> None:
    existing, rival = review.existing, review.rival
    effects, added, replaced = _undoable_effects(review)
    if review.action == ReviewAction.MERGE:
        for row in rival.current_revision.evidence.all():
            added[0].evidence.filter(observation=row.observation_id, part=row.part, start=row.start).delete()
    else:
        # Evidence added to that text since the review belongs to the conflicting memory.
        copy_evidence(added[0].evidence.all(), rival.current_revision)
    for again in added[1:]:
        copy_evidence(again.evidence.all(), replaced)
    for revision in added:
        restate(replaced, existing, Decision.REVISION, UNDONE, actor=actor, corrects=revision.number)
    rival.merged_into = None
    rival.save(update_fields=["merged_into"])
    if effects.gains:
        take_back(effects.gains, existing)
    else:
        existing.edited, existing.type = effects.was_edited, effects.old_type or ""
    record_transition(rival, "unmerged", actor=actor, reason=UNDONE)
    passed_on = existing.rivalries.filter(pk__in=effects.opened_reviews, resolved_at=None)
    passed_on.update(resolved_at=timezone.now(), actor=actor)


def _undoable_effects(review: Review) -> tuple[Effects, list[Revision], Revision]:
    """The effects, with the revisions that they added and the one that was replaced, if nothing has built on them."""
    revisions = review.existing.revisions
    try:
        effects = Effects.model_validate(review.effects)
        numbers = sorted({effects.added_revision, effects.last_revision or effects.added_revision})
        added = [revisions.get(number=number) for number in numbers]
        replaced = revisions.get(number=effects.replaced_revision)
    except (ValidationError, Revision.DoesNotExist):
        raise Conflict("This review cannot be undone: a revision that it touched was deleted") from None
    moved_on = revisions.aggregate(last=Max("number"))["last"] != added[-1].number
    if moved_on or review.rival.merged_into_id != review.existing_id or _is_gone(review.existing):
        raise Conflict("This review cannot be undone: the fact has changed since")
    return effects, added, replaced


def _is_gone(family: Family) -> bool:
    return bool(family.merged_into_id or family.forgotten_at)
