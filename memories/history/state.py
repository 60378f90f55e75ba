"""After any change to a family, bring everything that follows from it up to date."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import F, Q
from django.utils import timezone

from memories.changes.record import record_changes, record_saving
from memories.history.withdrawal.abridging import abridge
from memories.history.withdrawal.questions import follow_questions
from memories.history.withdrawal.refinements import corrected_refinements, ever_true
from memories.history.withdrawal.spans import citations, note_echoes, with_merged, withdrawn
from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.knowledge.entities import follow_fact
from memories.models import ChangeType, Derivation, Echo, Evidence, Family, QueueName, Review, Revision, Subject
from memories.policy import Policy
from memories.search import index
from memories.timeline import Period, current, replaced_at, timeline
from memories.vocabulary import Kind

# The fields of an episode that follow from the facts.
EPISODE_STATE = ("current_revision_id", "valid_from", "silenced", "outdated_at", "successor_id")


def recompute_state(family: Family, *, is_new: bool = False) -> None:
    """Save the family with its derived fields, then update its search entries, episodes, entities and dependents.

    The caller holds the subject's lock, and has added or removed revisions and evidence already. A fact that
    `is_new` has one revision, just made: it hides no words, and nothing rests on it or was merged into it.
    """
    now = timezone.now()
    subject = Subject.objects.get(pk=family.subject_id)
    stored = Family.objects.values_list("entity", "disputed", "current_revision_id", "forgotten_at", "merged_into_id")
    was_about, family.disputed, *before = stored.get(pk=family.pk)

    periods = periods_of(family, subject.project.policy)
    period = current(periods, now)
    family.current_revision, family.valid_from, family.valid_until = period.revision, period.start, period.end
    family.updated_at = now
    record_saving(family)
    family.save()
    index.sync(family, periods)

    if upcoming := [later.start for later in periods[1:] if later.start > now]:
        args = {"family": str(family.pk), "at": upcoming[0].isoformat()}
        enqueue(JobName.RECOMPUTE, QueueName.KNOWLEDGE, subject, args=args, due_at=upcoming[0], once=True)
    if family.kind == Kind.SEMANTIC:
        recompute_disputes(family)
        follow_fact(family, was_about)
        recompute_episodes(subject, _outdated_sources(family) if is_new else _episodes_saying(family))
    elif family.kind == Kind.EPISODIC:
        recompute_episodes(subject, [family.pk])
        family.refresh_from_db(fields=EPISODE_STATE)
        follow_questions(subject.pk, [family])
    if family.kind != Kind.SUMMARY:
        if before != [family.current_revision_id, family.forgotten_at, family.merged_into_id]:
            retire_dependents(subject, [family])
        Subject.objects.filter(pk=subject.pk).update(facts_version=F("facts_version") + 1, changed_at=now)


def _episodes_saying(fact: Family) -> set[UUID | None]:
    facts = with_merged(fact)
    stated_in = Evidence.objects.filter(revision__family__in=facts).values_list("episode_id", flat=True)
    return set(stated_in).union(*map(note_echoes, facts))


def _outdated_sources(fact: Family) -> set[UUID | None]:
    """A new fact may have the words of a replaced one, whose episode then stands again."""
    cited = Evidence.objects.filter(revision=fact.current_revision_id, episode__outdated_at__isnull=False)
    return set(cited.values_list("episode_id", flat=True))


def periods_of(family: Family, policy: Policy) -> list[Period]:
    """The family's timeline, with expiry. A type's lifetime runs from the last mention or period start."""
    revisions = list(family.revisions.all())
    periods = timeline(revisions)
    if family.kind == Kind.EPISODIC and periods and (last := periods[-1].revision).is_abridgement:
        # The words that it has lost no longer date it.
        periods[-1] = replace(periods[-1], start=last.valid_from)
    days = policy.lifecycle.lifetime_days.get(family.type)
    if days is not None and periods and not family.pinned:
        periods = timeline(revisions, max(family.last_seen_at, periods[-1].start) + timedelta(days=days))
    return ever_true(periods, revisions)


def recompute_disputes(family: Family) -> None:
    """Update `disputed` on the family and on each that it was reviewed against: true while a review is open."""
    pairs = Review.objects.filter(Q(existing=family) | Q(rival=family)).values_list("existing_id", "rival_id")
    if not (pairs or family.disputed):
        return
    sides = {family.pk}.union(*pairs)
    open_reviews = Review.objects.open().filter(Q(existing__in=sides) | Q(rival__in=sides))
    disputed = set().union(*open_reviews.values_list("existing_id", "rival_id")) if pairs else set()
    family.disputed = family.pk in disputed
    for change, ids, value in (
        (ChangeType.DISPUTED, sides & disputed, True),
        (ChangeType.CHANGED, sides - disputed, False),
    ):
        if flipped := list(Family.objects.filter(pk__in=ids, disputed=not value).values_list("pk", flat=True)):
            Family.objects.filter(pk__in=flipped).update(disputed=value)
            record_changes(change, family.subject_id, flipped)


def recompute_episodes(subject: Subject, episode_ids: Collection[UUID | None]) -> None:
    """Take out of the episodes what is forgotten or corrected, and mark those that state a replaced fact."""
    if not (ids := set(filter(None, episode_ids))):
        return
    cited = list(citations().filter(episode__in=ids))
    gone = withdrawn(cited)
    hidden = defaultdict(list)
    for row in gone:
        hidden[row.episode_id].append(row.span)
    for echo in Echo.objects.filter(episode__in=ids):
        hidden[echo.episode_id].append(echo.span)
    replacements = _replacements([row for row in cited if not row.revision.family.merged_into_id])
    hidden_facts = {(row.episode_id, row.revision.family_id) for row in gone}

    rows = Family.objects.filter(pk__in=ids).select_related("current_revision")
    episodes = list(rows.defer("current_revision__text"))
    before = {episode.pk: _derived_fields(episode) for episode in episodes}
    abridge([one for one in episodes if one.pk in hidden or one.silenced or one.current_revision.corrects], hidden)

    changed = []
    for episode in episodes:
        # What is left of a message is not outdated by the words that it has lost.
        ends = [end for end in replacements[episode.pk] if episode.silenced or (episode.pk, end[1]) not in hidden_facts]
        episode.outdated_at, episode.successor_id = min(ends, default=(None, None))
        if before[episode.pk] != _derived_fields(episode):
            record_saving(episode)
            episode.save(update_fields=EPISODE_STATE)
            index.sync(episode, timeline(episode.revisions.all()))
            changed.append(episode)
    follow_questions(subject.pk, changed)
    retire_dependents(subject, changed)


def _derived_fields(episode: Family) -> list[object]:
    return [getattr(episode, name) for name in EPISODE_STATE]


def _replacements(cited: Collection[Evidence]) -> defaultdict[UUID | None, list[tuple[datetime, UUID]]]:
    """By episode: when each fact that it states was replaced, with the fact's id."""
    revisions = defaultdict(list)
    for revision in Revision.objects.filter(family__in={row.revision.family_id for row in cited}):
        revisions[revision.family_id].append(revision)
    timelines = {family_id: timeline(rows) for family_id, rows in revisions.items()}
    corrected = (one for rows in revisions.values() for one in corrected_refinements(rows))
    holds_with = {one.vaguer: one.correction for one in corrected if one.is_by_a_person and one.still_holds}

    replaced = {
        row: replaced_at(holds_with.get(row.revision, row.revision), timelines[row.revision.family_id]) for row in cited
    }
    # An undone review leaves the conflicting text on a retracted revision of the other family.
    unreplaced = {(row.episode_id, row.revision.text) for row, moment in replaced.items() if moment is None}
    ends = defaultdict(list)
    for row, moment in replaced.items():
        stands = (row.episode_id, row.revision.text) in unreplaced
        ends[row.episode_id, row.revision.family_id].append(None if stands else moment)
    replacements = defaultdict(list)
    for (episode_id, fact_id), moments in ends.items():
        # A restated revision leaves one span cited twice; the episode stands while either revision does.
        if all(moments):
            replacements[episode_id].append((max(filter(None, moments)), fact_id))
    return replacements


def retire_dependents(subject: Subject, sources: Collection[Family]) -> None:
    """Hide the derived memories and summaries that rest on these sources, and have them redone."""
    if not sources:
        return
    derived = Derivation.objects.filter(source__in=sources).values("derived_id")
    sessions = {source.session for source in sources if source.kind == Kind.EPISODIC and source.session}
    dependents = Q(pk__in=derived) | Q(kind=Kind.SUMMARY, session__in=sessions) if sessions else Q(pk__in=derived)
    for dependent in Family.objects.filter(dependents, subject=subject):
        dependent.stale = True
        record_saving(dependent)
        dependent.save(update_fields=["stale"])
        index.sync(dependent, timeline(dependent.revisions.all()))
        if dependent.kind == Kind.SUMMARY:
            enqueue(JobName.SUMMARIZE, QueueName.KNOWLEDGE, subject, args={"session": dependent.session}, once=True)
        else:
            enqueue(JobName.REDERIVE, QueueName.KNOWLEDGE, subject, once=True)


def recompute_when_due(lease: Lease) -> None:
    """The job that makes a revision current once its time has come."""
    with lease.finish():
        if family := Family.objects.filter(pk=lease.job.args["family"]).first():
            recompute_state(family)
