"""Repeating, on a restored database, the forgetting that was done or undone after its backup."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import F

from lifecycle.backup.replay import ACTOR, unsealed
from lifecycle.privacy.deletion.purge import purge
from lifecycle.privacy.deletion.removal import Removal
from lifecycle.privacy.forget import FORGETTING_ACTIONS, apply_forgetting, undo_forgetting
from lifecycle.privacy.ledger import Changed, LedgerChange
from memories.models import Evidence, Family, Observation, ObservationStatus, Transition
from memories.repeats.cuts import Cut, RedactedSpans
from memories.vocabulary import Kind


def replay_forgetting(changes: Iterable[LedgerChange]) -> int:
    """Apply each memory's last change that the backup lacks, in the caller's transaction. Returns the count."""
    last = {change.targets[0]: change for change in changes if change.changed in (Changed.FORGOTTEN, Changed.RESTORED)}
    if not last:
        return 0
    ids = unsealed({name for change in last.values() for name in (*change.targets, *(s[0] for s in change.spans))})
    # Select these before applying any, since each one records new transitions.
    missed = [change for name, change in last.items() if not _is_known(change, ids.get(name))]
    return sum(_repeat(change, ids) for change in sorted(missed, key=lambda change: change.at))


def _is_known(change: LedgerChange, memory_id: UUID | None) -> bool:
    since = Transition.objects.filter(action__in=FORGETTING_ACTIONS, created_at__gte=change.at)
    return memory_id is not None and since.filter(memory_id=memory_id).exists()


def _repeat(change: LedgerChange, ids: dict[str, UUID]) -> bool:
    forgets, repeated = change.changed == Changed.FORGOTTEN, False
    for number, name in enumerate(change.targets):
        family = Family.objects.filter(pk=ids[name]).first() if name in ids else None
        # Later targets were merged into the first. The backup may hold them as separate memories.
        if family and bool(family.forgotten_at) != forgets and not (number and family.merged_into_id):
            (apply_forgetting if forgets else undo_forgetting)(family, actor=ACTOR)
            repeated = True
    if forgets and change.targets[0] not in ids:
        cuts = [Cut(ids[name], *place) for name, *place in change.spans if name in ids]
        repeated |= change.of_fact and _forget_facts_from(RedactedSpans(cuts))
        repeated |= _keep_from_forming(change, cuts)
    return repeated


def _forget_facts_from(words: RedactedSpans) -> bool:
    """Reprocessing gives a fact a new id, so the backup may hold the forgotten one under an earlier id."""
    cited = Evidence.objects.filter(
        observation__in=words.observations, revision__family__current_revision=F("revision")
    )
    resting = {row.revision_id for row in cited if words.within(row)}
    active = Family.objects.visible().filter(kind=Kind.SEMANTIC, derived=False, forgotten_at=None, merged_into=None)
    facts = list(active.filter(current_revision__in=resting))
    for fact in facts:
        apply_forgetting(fact, actor=ACTOR)
    return bool(facts)


def _keep_from_forming(change: LedgerChange, cuts: list[Cut]) -> bool:
    """Redact the pending observations that would form a memory which was formed and forgotten after the backup."""
    unformed = Observation.objects.exclude(status=ObservationStatus.DONE).select_related("subject").defer("content")
    sources = unformed.in_bulk({cut.observation for cut in cuts})
    if sources:
        removal = Removal(cuts=frozenset(cut for cut in cuts if cut.observation in sources), of_fact=change.of_fact)
        purge(next(iter(sources.values())).subject, removal, actor=ACTOR)
    return bool(sources)
