"""Finding the patterns among a subject's episodes, and redoing those whose sources have changed."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from uuid import UUID

from django.db.models import Exists, OuterRef

from lifecycle.batches import preceding, since_last_run
from lifecycle.consolidation.derive import derive, gist_of_event, occasion_of, source_episodes
from lifecycle.consolidation.event_detection import reports_event
from lifecycle.consolidation.outdated import FactChange, changed_facts, changes_for, is_outdated
from lifecycle.consolidation.patterns import Experience, Pattern, find_patterns, themes_of
from lifecycle.consolidation.routines import derive_routines, rederive_routine
from lifecycle.privacy.deletion.dependents import DERIVATIVE_DELETED
from memories.history.state import recompute_state
from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Derivation, Evidence, Family, QueueName, Subject, Transition
from memories.models.family import FamilyQuerySet
from memories.policy.lifecycle import LifecyclePolicy
from memories.search import index
from memories.vocabulary import FactType, Form, Role


def experiences_in(subject: Subject) -> FamilyQuerySet:
    """The episodes that may become sources: not the assistant's, and not those of a deleted pattern."""
    unwanted = Transition.objects.filter(memory_id=OuterRef("pk"), action=DERIVATIVE_DELETED)
    return source_episodes(subject).filter(~Exists(unwanted), archived_at=None).exclude(role=Role.ASSISTANT)


def may_consolidate(subject: Subject) -> FamilyQuerySet:
    return since_last_run(experiences_in(subject), subject)


def consolidate(lease: Lease, batch: Sequence[Family]) -> None:
    policy = lease.job.project.policy.lifecycle
    earlier = _experiences(preceding(experiences_in(lease.subject), batch), policy)
    pool = earlier + _experiences(batch, policy)
    related = Derivation.objects.filter(source__in=[experience.id for experience in pool]).values("derived")
    known = defaultdict(list)
    for derived, source in (
        Derivation.objects.filter(derived__in=related).order_by("pk").values_list("derived", "source")
    ):
        known[derived].append(source)

    for pattern in find_patterns(pool, len(earlier), known, policy.consolidation_occasions):
        # A pattern that stored nothing would be found again, so stopping after it would never get further.
        if derive(lease, pattern):
            lease.yield_to_others()


def may_be_outdated(subject: Subject) -> FamilyQuerySet:
    patterns = Family.objects.visible().filter(subject=subject, derived=True, edited=False)
    patterns = patterns.exclude(type=FactType.PROCEDURE)
    changed = changed_facts(subject.pk)
    if subject.maintained_at:
        changed = changed.filter(updated_at__gte=subject.maintained_at)
    return patterns if changed.exists() else patterns.none()


def hide_outdated(lease: Lease, batch: Sequence[Family]) -> None:
    """Hide each pattern that quotes a fact's old value, and queue it to be derived again."""
    cited = Evidence.objects.filter(subject=lease.subject, revision__in=[one.current_revision_id for one in batch])
    quotes = defaultdict(list)
    for revision, quote, said_at in cited.values_list("revision", "quote", "observed_at"):
        quotes[revision].append((quote, said_at))
    changes: dict[Hashable, list[FactChange]] = {}
    for pattern in batch:
        if (group := _group_of(pattern)) not in changes:
            changes[group] = list(changes_for(pattern))
        if any(is_outdated(*quote, changes[group]) for quote in quotes[pattern.current_revision_id]):
            with lease.step():
                for family in Family.objects.filter(pk=pattern.pk, current_revision=pattern.current_revision_id):
                    family.stale = True
                    recompute_state(family)
                enqueue(JobName.REDERIVE, QueueName.KNOWLEDGE, lease.subject, once=True)


def rederive(lease: Lease) -> None:
    """Derive stale patterns again. The job's `sources` are the surviving sources of a deleted pattern."""
    survivors = tuple(map(UUID, lease.job.args.get("sources", ())))
    # Only a procedure rests on the assistant's words.
    if calls := list(lease.subject.families.filter(pk__in=survivors, role=Role.ASSISTANT)):
        derive_routines(lease, calls)
    elif survivors:
        derive(lease, Pattern(None, survivors))
    for family in Family.objects.filter(subject=lease.subject, derived=True, stale=True, deleting=False):
        if family.type == FactType.PROCEDURE and not family.edited:
            rederive_routine(lease, family)
        else:
            derive(lease, Pattern(family.pk, tuple(family.sources.values_list("source", flat=True))))
    with lease.finish():
        pass


def _group_of(memory: Family) -> Hashable:
    return memory.speaker, *sorted(memory.scope.items())


def _is_casual(episode: Family) -> bool:
    return bool(episode.role) and not episode.scope


def _experiences(episodes: Sequence[Family], policy: LifecyclePolicy) -> list[Experience]:
    episodes = [
        episode for episode in episodes if reports_event(episode.current_revision.text, casual=_is_casual(episode))
    ]
    cited = Evidence.objects.filter(revision__in=[episode.current_revision_id for episode in episodes])
    sources = {row[0]: row[1:] for row in cited.values_list("revision", "observation", "observation__form")}
    episodes = [episode for episode in episodes if episode.current_revision_id in sources]

    events = [episode for episode in episodes if sources[episode.current_revision_id][1] == Form.EVENT]
    gists = {event.pk: gist for event in events if (gist := gist_of_event(event))}
    vectors = index.vectors_of([episode.pk for episode in episodes])
    vectors |= {pk: gist.vectors[0] for pk, gist in zip(gists, index.prepare(list(gists.values())), strict=True)}

    return [
        Experience(
            id=episode.pk,
            group=_group_of(episode),
            occasion=occasion_of(episode.session, sources[episode.current_revision_id][0]),
            vector=vectors[episode.pk],
            themes=themes_of(gists.get(episode.pk, episode.current_revision.text)),
            least_similarity=policy.chat_similarity if _is_casual(episode) else policy.consolidation_similarity,
        )
        for episode in episodes
        if episode.pk in vectors
    ]
