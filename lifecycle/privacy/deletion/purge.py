"""Carrying out a removal, under the subject's lock."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db.models import F, Q
from django.utils import timezone

from lifecycle.privacy.deletion.caches import clear_now_and_later
from lifecycle.privacy.deletion.dependents import SECONDARY, dependents_of, drop_emptied_sessions, never_redo, redo
from lifecycle.privacy.deletion.redact import drop_borrowed_wording, drop_questions, redact
from lifecycle.privacy.deletion.removal import Removal
from lifecycle.privacy.deletion.sources import blank_observations, cut_candidates, strip_emptied
from memories.changes.record import record_changes
from memories.history.revising import reassess, take_back_endings
from memories.history.state import recompute_episodes, recompute_state
from memories.knowledge.entities import entities_of, refresh
from memories.models import (
    Candidate,
    ChangeType,
    Evidence,
    Family,
    Observation,
    Review,
    Revision,
    SpentKey,
    Subject,
    Transition,
)
from memories.models.revision import SYSTEM
from memories.repeats.cuts import RedactedSpans, taken
from memories.vocabulary import Origin
from retrieval.scan.build import drop_outdated_segments
from retrieval.usage.log_removal import drop_deliveries, scrub_queries

MEMORY_DELETED = "deleted"
OBSERVATION_DELETED = "observation_deleted"


@dataclass(frozen=True)
class Affected:
    """The text that a removal deletes, and the other rows that contain it."""

    # The texts of a deleted fact, which no other fact may keep.
    claims: list[str]
    words: list[str]
    sessions: set[str]
    quoting: set[UUID]
    dependents: set[UUID]
    cited_episodes: set[UUID]


def purge(subject: Subject, removal: Removal, *, actor: str) -> Counter[str]:
    """Delete the removal's rows and redact its spans. Returns the counts of deleted rows by model label."""
    fence(subject)
    Family.objects.filter(pk__in=removal.memories).update(deleting=True)
    clear_now_and_later(subject)

    redacted = RedactedSpans(removal.cuts)
    affected = _find_affected(subject, removal, redacted)
    surviving = redact(affected.quoting, redacted, affected.claims)
    rewritten = {family.pk for family in surviving}
    gone = removal.memories | affected.dependents | (affected.quoting - rewritten)
    never_redo(subject, removal.memories, actor=actor)
    redo(subject, affected.dependents, gone, actor=actor)
    # Until its state is recomputed, a rewritten family may point at a deleted revision.
    for family in surviving:
        reassess(family)

    neighbours = _neighbours(gone)
    words = affected.words + blank_observations(subject, redacted)
    for drop_copies in (drop_questions, drop_borrowed_wording):
        for family in drop_copies(subject, affected.sessions | {""}, words):
            reassess(family)
    scrub_queries(subject, gone | rewritten, words)
    Transition.objects.filter(memory_id__in=rewritten).update(reason="")
    removed = delete_families(subject, gone, actor=actor)
    cut_candidates(subject, redacted, affected.claims)
    strip_emptied(subject, redacted)
    said_at = set(Observation.objects.filter(pk__in=removal.observations).values_list("observed_at", flat=True))
    _delete_observations(subject, removal.observations, actor=actor)
    take_back_endings(subject.pk, said_at)

    for family in Family.objects.filter(pk__in=neighbours):
        recompute_state(family)
    recompute_episodes(subject, affected.cited_episodes - gone)
    drop_emptied_sessions(subject, affected.sessions)
    drop_outdated_segments(subject)
    return removed


def fence(subject: Subject) -> None:
    """Invalidate running jobs: one that has read the subject's content writes nothing and starts over."""
    Subject.objects.filter(pk=subject.pk).update(
        deletions=F("deletions") + 1, facts_version=F("facts_version") + 1, changed_at=timezone.now()
    )


def delete_families(subject: Subject, memories: Collection[UUID], *, actor: str) -> Counter[str]:
    """Delete the memories, keeping only a record of the deletion and its actor."""
    Transition.objects.filter(memory_id__in=memories).update(reason="")
    Transition.objects.bulk_create(
        Transition(subject=subject, memory_id=pk, action=MEMORY_DELETED, actor=actor) for pk in memories
    )
    # Candidates from consolidation have no observation, so they cannot be matched to the deleted text.
    Candidate.objects.filter(subject=subject, observation=None).exclude(family__derived=True).delete()
    removed = Counter(Candidate.objects.filter(family__in=memories).delete()[1])
    # An operator's wording of a summary or a derived memory may repeat the words, and nothing else rests on it.
    secondary = Revision.objects.filter(family__in=Family.objects.filter(SECONDARY, pk__in=memories, edited=True))
    written = Evidence.objects.filter(revision__in=secondary.exclude(actor=SYSTEM), observation__origin=Origin.OPERATOR)
    _delete_observations(subject, set(written.values_list("observation_id", flat=True)), actor=actor)
    # Feedback locks a recall and then its memories' use, so this does too. The second call is for entries logged since.
    drop_deliveries(subject, memories)
    # The search entries and vectors go before the content, by cascade.
    entities = entities_of(memories)
    removed += Counter(Family.objects.filter(pk__in=memories).delete()[1])
    drop_deliveries(subject, memories)
    refresh(entities)
    record_changes(ChangeType.DELETED, subject.pk, memories)
    return removed


def _find_affected(subject: Subject, removal: Removal, redacted: RedactedSpans) -> Affected:
    texts = list(Revision.objects.filter(family__in=removal.memories).values_list("text", flat=True))
    sessions = set(Observation.objects.filter(pk__in=redacted.observations).values_list("session", flat=True)) - {""}
    cited = Evidence.objects.filter(observation__in=redacted.observations).annotate(memory=F("revision__family"))
    quotes = [row for row in cited.iterator() if redacted.within(row)]
    memories = {row.memory for row in quotes}
    quoting = Family.objects.filter(pk__in=memories - removal.memories)
    dependents = dependents_of(subject, memories | removal.memories, sessions) - removal.memories
    return Affected(
        claims=texts if removal.of_fact else [],
        words=texts + [words for row in quotes for words in taken(row.quote, redacted.within(row))],
        sessions=sessions,
        quoting=set(quoting.exclude(SECONDARY).values_list("pk", flat=True)),
        dependents=dependents.union(quoting.filter(SECONDARY).values_list("pk", flat=True)),
        cited_episodes={row.episode_id for row in quotes if row.episode_id},
    )


def _neighbours(memories: Collection[UUID]) -> set[UUID]:
    """The families whose state depends on these: conflicting memories in a review, and those merged into them."""
    pairs = Review.objects.filter(Q(existing__in=memories) | Q(rival__in=memories)).values_list("existing", "rival")
    return set(Family.objects.filter(merged_into__in=memories).values_list("pk", flat=True)).union(*pairs)


def _delete_observations(subject: Subject, observations: Collection[UUID], *, actor: str) -> None:
    Transition.objects.bulk_create(
        Transition(subject=subject, memory_id=pk, action=OBSERVATION_DELETED, actor=actor) for pk in observations
    )
    SpentKey.objects.remember(Observation.objects.filter(pk__in=observations))
    Observation.objects.filter(pk__in=observations).delete()
