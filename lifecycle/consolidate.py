"""Finding the patterns among a subject's episodes, and redoing those whose sources have changed."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db.models import Exists, OuterRef

from lifecycle.batches import preceding, since_last_run
from lifecycle.deletion.dependents import DERIVATIVE_DELETED
from lifecycle.derive import derive, gist_of_event, occasion_of, standing_episodes
from lifecycle.overtaken import changed_facts, still_true
from lifecycle.patterns import Experience, Pattern, find_patterns, themes_of
from lifecycle.telling import tells
from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Derivation, Evidence, Family, Lane, Subject, Transition
from memories.models.family import FamilyQuerySet
from memories.policy.lifecycle import LifecyclePolicy
from memories.search import index
from memories.settle import settle
from memories.vocabulary import Form, Role


def experiences_in(subject: Subject) -> FamilyQuerySet:
    """An assistant's words are nobody's experience, and a pattern that somebody deleted is not drawn again."""
    unwanted = Transition.objects.filter(memory_id=OuterRef("pk"), action=DERIVATIVE_DELETED)
    return standing_episodes(subject).filter(~Exists(unwanted), archived_at=None).exclude(role=Role.ASSISTANT)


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
            lease.take_turns()


def may_be_overtaken(subject: Subject) -> FamilyQuerySet:
    patterns = Family.objects.visible().filter(subject=subject, derived=True, edited=False)
    changed = changed_facts(subject.pk)
    if subject.maintained_at:
        changed = changed.filter(updated_at__gte=subject.maintained_at)
    return patterns if changed.exists() else patterns.none()


def retire_overtaken(lease: Lease, batch: Sequence[Family]) -> None:
    """Hide each pattern that gives a value which a fact has lost since, and have it redone."""
    for pattern in batch:
        evidence = list(pattern.current_revision.evidence.select_related("revision__family"))
        if still_true(evidence) != evidence:
            with lease.step():
                for family in Family.objects.filter(pk=pattern.pk, current_revision=pattern.current_revision_id):
                    family.stale = True
                    settle(family)
                enqueue(JobName.REDERIVE, Lane.KNOWLEDGE, lease.subject, once=True)


def rederive(lease: Lease) -> None:
    """Redo what is stale. `sources` in the job's arguments are what a deletion left of a derived memory."""
    if survivors := lease.job.args.get("sources"):
        derive(lease, Pattern(None, tuple(map(UUID, survivors))))
    for family in Family.objects.filter(subject=lease.subject, derived=True, stale=True, deleting=False):
        derive(lease, Pattern(family.pk, tuple(family.sources.values_list("source", flat=True))))
    with lease.finish():
        pass


def _is_casual(episode: Family) -> bool:
    return bool(episode.role) and not episode.scope


def _experiences(episodes: Sequence[Family], policy: LifecyclePolicy) -> list[Experience]:
    episodes = [episode for episode in episodes if tells(episode.current_revision.text, casual=_is_casual(episode))]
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
            group=(episode.speaker, *sorted(episode.scope.items())),
            occasion=occasion_of(episode.session, sources[episode.current_revision_id][0]),
            vector=vectors[episode.pk],
            themes=themes_of(gists.get(episode.pk, episode.current_revision.text)),
            least_similarity=policy.chat_similarity if _is_casual(episode) else policy.consolidation_similarity,
        )
        for episode in episodes
        if episode.pk in vectors
    ]
