"""Forgetting only stops recall, and can be undone.

Memories that are forgotten in one act share their `forgotten_at`, by which a fact and its messages return together.
"""

from collections.abc import Iterable
from datetime import datetime
from itertools import groupby

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from lifecycle.privacy import ledger
from lifecycle.privacy.deletion.removal import cuts_of
from memories.errors import Conflict
from memories.history.families import locked, locked_family, record_transition, unarchive
from memories.history.manual.editing import checked_reason
from memories.history.reopening import reopen_conflicts
from memories.history.state import recompute_state
from memories.history.withdrawal.spans import note_echoes
from memories.models import Echo, Evidence, Family, Transition
from memories.vocabulary import Kind

FORGETTING_ACTIONS = ("forgotten", "restored")
WITH_ITS_SOURCE = "All that it rested on was forgotten."


def forget_memory(family: Family, *, actor: str, reason: str = "") -> list[Family]:
    """Returns the memories that were forgotten: none if it was already, and for an episode its facts too."""
    with locked_family(family):
        forgotten = forget_memories([family], actor=actor, reason=reason)
        # An episode changes again with its facts.
        family.refresh_from_db()
        return forgotten


def forget_memories(
    families: Iterable[Family], *, actor: str, reason: str = "", with_their_facts: bool = True
) -> list[Family]:
    """Forget them in one act and, unless told not to, each fact that rests only on forgotten episodes."""
    reason, now = checked_reason(reason), timezone.now()
    forgotten = []
    for subject_id, chosen in groupby(sorted(families, key=_forgetting_order), key=lambda family: family.subject_id):
        with locked(subject_id):
            done = [family for family in chosen if _forget(family, now, actor, reason)]
            if with_their_facts:
                supported = Evidence.objects.filter(revision=OuterRef("current_revision"), episode__forgotten_at=None)
                unsupported = facts_stated_in(done).filter(~Exists(supported), forgotten_at=None)
                done += [fact for fact in unsupported if _forget(fact, now, actor, WITH_ITS_SOURCE)]
            for family in done:
                record_forgetting(family)
        forgotten += done
    return forgotten


def restore_memory(family: Family, *, actor: str, reason: str = "") -> bool:
    """Undo forgetting and archiving. False where there was neither."""
    reason = checked_reason(reason)
    with locked_family(family):
        # Only a person who asks for the episode brings back the echoes of a fact that is gone.
        released, _ = Echo.objects.filter(episode=family, fact=None).delete()
        if not (family.forgotten_at or family.archived_at or released):
            if family.silenced:
                raise Conflict("This episode states a forgotten or corrected fact; restore or revert that fact")
            return False
        for restored in undo_forgetting(family, actor=actor, reason=reason):
            record_forgetting(restored)
        family.refresh_from_db()
        return True


def facts_stated_in(episodes: Iterable[Family]) -> QuerySet[Family]:
    """The stated facts whose current text cites one of these episodes."""
    cited = Evidence.objects.filter(episode__in=episodes).values("revision")
    facts = Family.objects.visible().filter(kind=Kind.SEMANTIC, derived=False, merged_into=None)
    return facts.filter(current_revision__in=cited)


def apply_forgetting(family: Family, *, actor: str, reason: str = "", at: datetime | None = None) -> None:
    """Mark the memory as forgotten. The caller holds the subject's lock and writes the ledger."""
    family.forgotten_at = at or timezone.now()
    recompute_state(family)
    record_transition(family, "forgotten", actor=actor, reason=reason)


def undo_forgetting(family: Family, *, actor: str, reason: str = "") -> list[Family]:
    """Undo forgetting and archiving. The caller holds the subject's lock, and writes the ledger for those returned."""
    forgotten = [family, *_forgotten_with(family)] if family.forgotten_at else []
    for one in forgotten or [family]:
        one.refresh_from_db()
        since, one.forgotten_at = one.forgotten_at, None
        unarchive(one)
        if since and one.kind == Kind.SEMANTIC and not one.merged_into_id:
            reopen_conflicts(one, since)
        recompute_state(one)
        record_transition(one, "restored", actor=actor, reason=reason)
    return forgotten


def record_forgetting(family: Family) -> None:
    """Write to the ledger that the memory was just forgotten, or restored. Call this last in that transaction."""
    # The entry shares its transition's time, by which a restore tells that a backup holds the change already.
    transition = Transition.objects.filter(memory_id=family.pk, action__in=FORGETTING_ACTIONS).latest("pk")
    memories = [family.pk, *family.merged.values_list("pk", flat=True)]
    cuts = sorted(cuts_of(memories)) if family.forgotten_at else []
    ledger.record_change(
        ledger.LedgerChange(
            at=transition.created_at,
            changed=ledger.Changed.FORGOTTEN if family.forgotten_at else ledger.Changed.RESTORED,
            targets=[ledger.seal(pk) for pk in memories],
            spans=[(ledger.seal(cut.observation), cut.part, cut.start, cut.end) for cut in cuts],
            of_fact=family.kind == Kind.SEMANTIC and not family.derived,
        )
    )


def _forgetting_order(family: Family) -> tuple[int, bool]:
    """Summaries and derived memories first: forgetting one of their sources puts them out of reach."""
    return family.subject_id, not (family.derived or family.kind == Kind.SUMMARY)


def _forget(family: Family, at: datetime, actor: str, reason: str) -> bool:
    try:
        family.refresh_from_db(from_queryset=Family.objects.visible().filter(forgotten_at=None))
    except Family.DoesNotExist:
        return False
    apply_forgetting(family, actor=actor, reason=reason, at=at)
    return True


def _forgotten_with(family: Family) -> list[Family]:
    """Of the same act: an episode's facts, or the episodes that state or echo a fact."""
    forgotten = Family.objects.visible().filter(subject=family.subject_id, forgotten_at__isnull=False)
    together = forgotten.filter(forgotten_at=family.forgotten_at)
    if family.kind == Kind.EPISODIC:
        return list(facts_stated_in([family]).filter(pk__in=together))
    if family.kind != Kind.SEMANTIC or family.derived or not together.filter(kind=Kind.EPISODIC).exists():
        return []
    if not family.echoes.exists() and note_echoes(family):
        # Release 0.1.0 forgot an echo whole and recorded no spans, so those of the other facts are missing too.
        for other in forgotten.filter(kind=Kind.SEMANTIC, echoes=None):
            note_echoes(other)
    stated_in = Evidence.objects.filter(revision__family=family).values("episode")
    return list(together.filter(Q(pk__in=stated_in) | Q(pk__in=family.echoes.values("episode"))))
