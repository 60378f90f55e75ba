"""Carrying out a removal, under the subject's lock."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db.models import F, Q
from django.utils import timezone

from lifecycle.deletion.caches import clear_now_and_later
from lifecycle.deletion.cuts import Holes, taken
from lifecycle.deletion.dependents import SECONDARY, dependents_of, drop_emptied_sessions, never_redo, redo
from lifecycle.deletion.mend import mend
from lifecycle.deletion.removal import Removal
from lifecycle.deletion.sources import blank_observations, cut_candidates, strip_emptied
from memories.models import Candidate, Evidence, Family, Observation, Review, Revision, Subject, Transition
from memories.models.revision import SYSTEM
from memories.revising import reassess, take_back_endings
from memories.settle import settle, settle_episodes
from memories.vocabulary import Origin
from retrieval.log_removal import scrub_queries

MEMORY_DELETED = "deleted"
OBSERVATION_DELETED = "observation_deleted"


@dataclass(frozen=True)
class Reach:
    """What holds a removal's words, beside the rows that it is aimed at."""

    # Of a deleted fact: what it said, which no other fact may keep.
    claims: list[str]
    words: list[str]
    sessions: set[str]
    quoting: set[UUID]
    dependents: set[UUID]
    cited_episodes: set[UUID]


def purge(subject: Subject, removal: Removal, *, actor: str) -> Counter[str]:
    """Returns how many rows went with the deleted memories, by the label of their model."""
    fence(subject)
    Family.objects.filter(pk__in=removal.memories).update(deleting=True)
    clear_now_and_later(subject)

    holes = Holes(removal.cuts)
    reach = _reach(subject, removal, holes)
    standing = mend(reach.quoting, holes, reach.claims)
    mended = {family.pk for family in standing}
    gone = removal.memories | reach.dependents | (reach.quoting - mended)
    never_redo(subject, removal.memories, actor=actor)
    redo(subject, reach.dependents, gone, actor=actor)
    # Until it is settled, a mended family may point at a revision that is gone.
    for family in standing:
        reassess(family)

    neighbours = _neighbours(gone)
    scrub_queries(subject, gone | mended, reach.words + blank_observations(subject, holes))
    Transition.objects.filter(memory_id__in=mended).update(reason="")
    removed = delete_families(subject, gone, actor=actor)
    cut_candidates(subject, holes, reach.claims)
    strip_emptied(subject, holes)
    said_at = set(Observation.objects.filter(pk__in=removal.observations).values_list("observed_at", flat=True))
    _delete_observations(subject, removal.observations, actor=actor)
    take_back_endings(subject.pk, said_at)

    for family in Family.objects.filter(pk__in=neighbours):
        settle(family)
    settle_episodes(subject, reach.cited_episodes - gone)
    drop_emptied_sessions(subject, reach.sessions)
    return removed


def fence(subject: Subject) -> None:
    """From here on, a job that has read any of the subject's content writes nothing and starts over."""
    Subject.objects.filter(pk=subject.pk).update(
        deletions=F("deletions") + 1, facts_version=F("facts_version") + 1, changed_at=timezone.now()
    )


def delete_families(subject: Subject, memories: Collection[UUID], *, actor: str) -> Counter[str]:
    """Only the record that they were deleted, and by whom, stays."""
    Transition.objects.filter(memory_id__in=memories).update(reason="")
    Transition.objects.bulk_create(
        Transition(subject=subject, memory_id=pk, action=MEMORY_DELETED, actor=actor) for pk in memories
    )
    # What consolidation proposed has no source to be found by.
    Candidate.objects.filter(subject=subject, observation=None).exclude(family__derived=True).delete()
    removed = Counter(Candidate.objects.filter(family__in=memories).delete()[1])
    # An operator's wording of a summary or a derived memory may repeat the words, and nothing else rests on it.
    secondary = Revision.objects.filter(family__in=Family.objects.filter(SECONDARY, pk__in=memories, edited=True))
    written = Evidence.objects.filter(revision__in=secondary.exclude(actor=SYSTEM), observation__origin=Origin.OPERATOR)
    _delete_observations(subject, set(written.values_list("observation_id", flat=True)), actor=actor)
    # The search entries and vectors go before the content, by cascade.
    return removed + Counter(Family.objects.filter(pk__in=memories).delete()[1])


def _reach(subject: Subject, removal: Removal, holes: Holes) -> Reach:
    texts = list(Revision.objects.filter(family__in=removal.memories).values_list("text", flat=True))
    sessions = set(Observation.objects.filter(pk__in=holes.observations).values_list("session", flat=True)) - {""}
    cited = Evidence.objects.filter(observation__in=holes.observations).annotate(memory=F("revision__family"))
    quotes = [row for row in cited.iterator() if holes.within(row)]
    memories = {row.memory for row in quotes}
    quoting = Family.objects.filter(pk__in=memories - removal.memories)
    dependents = dependents_of(subject, memories | removal.memories, sessions) - removal.memories
    return Reach(
        claims=texts if removal.of_fact else [],
        words=texts + [words for row in quotes for words in taken(row.quote, holes.within(row))],
        sessions=sessions,
        quoting=set(quoting.exclude(SECONDARY).values_list("pk", flat=True)),
        dependents=dependents.union(quoting.filter(SECONDARY).values_list("pk", flat=True)),
        cited_episodes={row.episode_id for row in quotes if row.episode_id},
    )


def _neighbours(memories: Collection[UUID]) -> set[UUID]:
    """The families whose state rests on these: rivals in a review, and those merged into them."""
    pairs = Review.objects.filter(Q(existing__in=memories) | Q(rival__in=memories)).values_list("existing", "rival")
    return set(Family.objects.filter(merged_into__in=memories).values_list("pk", flat=True)).union(*pairs)


def _delete_observations(subject: Subject, observations: Collection[UUID], *, actor: str) -> None:
    Transition.objects.bulk_create(
        Transition(subject=subject, memory_id=pk, action=OBSERVATION_DELETED, actor=actor) for pk in observations
    )
    Observation.objects.filter(pk__in=observations).delete()
