"""After any change to a family, bring everything that follows from it up to date."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import F, Q
from django.utils import timezone

from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Derivation, Evidence, Family, Lane, Review, Revision, Subject
from memories.policy import Policy
from memories.search import index
from memories.timeline import Period, current, replaced_at, timeline
from memories.vocabulary import Kind


def settle(family: Family) -> None:
    """Save the family with its derived fields, then update its search entries, episodes, rivals and dependents.

    The caller holds the subject's lock, and has added or removed revisions and evidence already.
    """
    now = timezone.now()
    subject = Subject.objects.select_related("project").get(pk=family.subject_id)
    before = Family.objects.values_list("current_revision_id", "forgotten_at", "merged_into_id").get(pk=family.pk)

    periods = periods_of(family, subject.project.policy)
    period = current(periods, now)
    family.current_revision, family.valid_from, family.valid_until = period.revision, period.start, period.end
    family.updated_at = now
    family.save()
    index.sync(family, periods)

    if upcoming := [later.start for later in periods[1:] if later.start > now]:
        args = {"family": str(family.pk), "at": upcoming[0].isoformat()}
        enqueue(JobName.SETTLE, Lane.KNOWLEDGE, subject, args=args, due_at=upcoming[0], once=True)
    if family.kind == Kind.SEMANTIC:
        settle_disputes(family)
        stated_in = Evidence.objects.filter(revision__family=family, episode__isnull=False)
        settle_episodes(subject, set(stated_in.values_list("episode_id", flat=True)))
    if family.kind != Kind.SUMMARY:
        if before != (family.current_revision_id, family.forgotten_at, family.merged_into_id):
            retire_dependents(subject, [family])
        Subject.objects.filter(pk=subject.pk).update(facts_version=F("facts_version") + 1, changed_at=now)


def periods_of(family: Family, policy: Policy) -> list[Period]:
    return timeline(family.revisions.all(), lapses_at(family, policy))


def lapses_at(family: Family, policy: Policy) -> datetime | None:
    days = policy.lifecycle.lifetime_days.get(family.type)
    if days is None or family.pinned:
        return None
    return max(family.last_seen_at, family.valid_from) + timedelta(days=days)


def settle_disputes(family: Family) -> None:
    """Flag the family, and each that it was ever reviewed against, while an open review names it."""
    pairs = Review.objects.filter(Q(existing=family) | Q(rival=family)).values_list("existing_id", "rival_id")
    sides = {family.pk}.union(*pairs)
    open_reviews = Review.objects.open().filter(Q(existing__in=sides) | Q(rival__in=sides))
    disputed = set().union(*open_reviews.values_list("existing_id", "rival_id")) if pairs else set()
    family.disputed = family.pk in disputed
    Family.objects.filter(pk__in=sides & disputed, disputed=False).update(disputed=True)
    Family.objects.filter(pk__in=sides - disputed, disputed=True).update(disputed=False)


def settle_episodes(subject: Subject, episode_ids: Collection[UUID | None]) -> None:
    """Silence the episodes that state a forgotten fact, and mark those that state a replaced one."""
    if not episode_ids:
        return
    citations = Evidence.objects.filter(
        episode__in=episode_ids,
        revision__family__kind=Kind.SEMANTIC,
        revision__family__derived=False,
        revision__family__merged_into=None,
    ).select_related("revision__family")
    revisions = defaultdict(list)
    for revision in Revision.objects.filter(family__in={row.revision.family_id for row in citations}):
        revisions[revision.family_id].append(revision)
    timelines = {family_id: timeline(rows) for family_id, rows in revisions.items()}

    silenced = {row.episode_id for row in citations if row.revision.family.forgotten_at}
    replaced = {row: replaced_at(row.revision, timelines[row.revision.family_id]) for row in citations}
    # An undone review leaves the rival's words on a retracted revision of the other family.
    standing = {(row.episode_id, row.revision.text) for row, moment in replaced.items() if moment is None}
    ends = defaultdict(list)
    for row, moment in replaced.items():
        stands = (row.episode_id, row.revision.text) in standing
        ends[row.episode_id, row.revision.family_id].append(None if stands else moment)
    replacements = defaultdict(list)
    for (episode_id, fact_id), moments in ends.items():
        # A restated revision leaves one span cited twice; the episode stands while either revision does.
        if all(moments):
            replacements[episode_id].append((max(filter(None, moments)), fact_id))

    changed = []
    for episode in Family.objects.filter(pk__in=filter(None, episode_ids)):
        outdated_at, successor_id = min(replacements[episode.pk]) if episode.pk in replacements else (None, None)
        state = (episode.pk in silenced, outdated_at, successor_id)
        if state != (episode.silenced, episode.outdated_at, episode.successor_id):
            episode.silenced, episode.outdated_at, episode.successor_id = state
            episode.save(update_fields=["silenced", "outdated_at", "successor"])
            index.sync(episode, timeline(episode.revisions.all()))
            changed.append(episode)
    retire_dependents(subject, changed)


def retire_dependents(subject: Subject, sources: Collection[Family]) -> None:
    """Hide the derived memories and summaries that rest on these sources, and have them redone."""
    if not sources:
        return
    derived = Derivation.objects.filter(source__in=sources).values("derived_id")
    sessions = {source.session for source in sources if source.kind == Kind.EPISODIC and source.session}
    dependents = Q(pk__in=derived) | Q(kind=Kind.SUMMARY, session__in=sessions) if sessions else Q(pk__in=derived)
    for dependent in Family.objects.filter(dependents, subject=subject):
        dependent.stale = True
        dependent.save(update_fields=["stale"])
        index.sync(dependent, timeline(dependent.revisions.all()))
        if dependent.kind == Kind.SUMMARY:
            enqueue(JobName.SUMMARIZE, Lane.KNOWLEDGE, subject, args={"session": dependent.session}, once=True)
        else:
            enqueue(JobName.REDERIVE, Lane.KNOWLEDGE, subject, once=True)


def settle_when_due(lease: Lease) -> None:
    """The job that makes a revision current once its time has come."""
    with lease.finish():
        if family := Family.objects.filter(pk=lease.job.args["family"]).first():
            settle(family)
