"""Forgetting only stops recall, and can be undone."""

from django.db.models import QuerySet
from django.utils import timezone

from lifecycle.deletion.cuts import Holes
from lifecycle.deletion.repeats import repeats_of
from memories.editing import checked_reason
from memories.errors import Conflict
from memories.families import locked_family, record_transition, unarchive
from memories.models import Evidence, Family
from memories.revising import open_review
from memories.settle import settle
from memories.vocabulary import Kind

FORGOTTEN_WITH_FACT = "It repeats a fact that was forgotten."


def forget_memory(family: Family, *, actor: str, reason: str = "") -> None:
    reason = checked_reason(reason)
    with locked_family(family):
        if family.forgotten_at:
            return
        family.forgotten_at = timezone.now()
        settle(family)
        record_transition(family, "forgotten", actor=actor, reason=reason)
        for episode in _repeating(family).filter(forgotten_at=None, silenced=False):
            episode.forgotten_at = family.forgotten_at
            settle(episode)
            record_transition(episode, "forgotten", actor=actor, reason=FORGOTTEN_WITH_FACT)


def restore_memory(family: Family, *, actor: str, reason: str = "") -> None:
    """Undo forgetting and archiving."""
    reason = checked_reason(reason)
    with locked_family(family):
        if family.silenced and not family.forgotten_at:
            raise Conflict("This episode states a forgotten fact; restore that fact")
        if not (family.forgotten_at or family.archived_at):
            return
        if family.forgotten_at:
            _restore_repeats(family, actor=actor)
        family.forgotten_at = None
        unarchive(family)
        for rival in _other_holders_of_key(family):
            open_review(family, rival, "Its key was given another value while it was forgotten.")
        settle(family)
        record_transition(family, "restored", actor=actor, reason=reason)


def _repeating(fact: Family) -> QuerySet[Family]:
    """The episodes that repeat a fact without being its evidence, as the assistant's echo does."""
    if fact.kind != Kind.SEMANTIC or fact.derived:
        return Family.objects.none()
    holes = Holes(repeats_of(fact, [fact.pk]))
    quotes = Evidence.objects.filter(observation__in=holes.observations).select_related("revision")
    episodes = {row.revision.family_id for row in quotes if holes.within(row)}
    return Family.objects.visible().filter(pk__in=episodes, kind=Kind.EPISODIC)


def _restore_repeats(fact: Family, *, actor: str) -> None:
    """Those that were forgotten with it share its time. One that repeats another forgotten fact passes to that."""
    forgotten = Family.objects.visible().filter(subject=fact.subject_id).exclude(forgotten_at=None)
    episodes = set(forgotten.filter(kind=Kind.EPISODIC, forgotten_at=fact.forgotten_at))
    for other in forgotten.filter(kind=Kind.SEMANTIC).exclude(pk=fact.pk).iterator():
        if not episodes:
            return
        held = episodes.intersection(_repeating(other))
        Family.objects.filter(pk__in=[episode.pk for episode in held]).update(forgotten_at=other.forgotten_at)
        episodes -= held
    for episode in episodes:
        episode.forgotten_at = None
        settle(episode)
        record_transition(episode, "restored", actor=actor)


def _other_holders_of_key(family: Family) -> list[Family]:
    if not family.key or family.merged_into_id:
        return []
    slot = {name: getattr(family, name) for name in ("subject_id", "key", "speaker", "scope")}
    return list(Family.objects.recallable().filter(**slot).exclude(pk=family.pk))
