"""The work that follows a load: indexing, and whatever was unfinished when the export was made."""

from django.db.models import F, Q, QuerySet

from memories.history.indexing import index_revisions
from memories.history.state import periods_of, recompute_state
from memories.history.withdrawal.spans import note_echoes
from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Family, Observation, ObservationStatus, QueueName, Revision, Subject
from memories.search import index
from memories.vocabulary import Form, Kind

BATCH_SIZE = 64


def resume_forming(observation: Observation) -> None:
    if observation.status == ObservationStatus.DONE or observation.purged_at:
        return
    Observation.objects.filter(pk=observation.pk).update(status=ObservationStatus.PENDING, finished_at=None)
    if observation.form == Form.FACTS or observation.recallable_at:
        enqueue(JobName.FACTS, QueueName.BULK, observation, args={"stored": observation.candidates.exists()})
    else:
        last = observation.candidates.filter(kind=Kind.EPISODIC).order_by("part", "end").last()
        enqueue(
            JobName.EPISODES, QueueName.BULK, observation, args={"resume_at": [last.part, last.end]} if last else {}
        )


def index_loaded(lease: Lease) -> None:
    """Give search entries to each of the subject's revisions that should have one and has none."""
    while families := list(_next_families(lease)):
        unindexed = Revision.objects.filter(family__in=families, family__archived_at=None, entry=None)
        texts = {revision.pk: revision.full_text for revision in unindexed.only("question", "text")}
        prepared = dict(zip(texts, index.prepare(list(texts.values())), strict=True))
        with lease.step(after=[families[-1].created_at.isoformat(), str(families[-1].pk)]):
            revisions = list(unindexed.filter(pk__in=prepared).select_related("family"))
            index_revisions(revisions, [prepared[revision.pk] for revision in revisions])
            for family in {revision.family for revision in revisions}:
                _catch_up(lease, family)
            Subject.objects.filter(pk=lease.subject.pk).update(facts_version=F("facts_version") + 1)
        lease.yield_to_others()
    with lease.finish():
        pass


def _next_families(lease: Lease) -> QuerySet[Family]:
    families = lease.subject.families.order_by("created_at", "pk").only("created_at", "subject")
    if after := lease.job.args.get("after"):
        families = families.filter(Q(created_at__gt=after[0]) | Q(pk__gt=after[1]), created_at__gte=after[0])
    return families[:BATCH_SIZE]


def _catch_up(lease: Lease, family: Family) -> None:
    periods = periods_of(family, lease.job.project.policy)
    if periods[-1].revision.pk == family.current_revision_id:
        index.sync(family, periods)
        if family.kind == Kind.SEMANTIC:
            note_echoes(family)
    else:
        # A later revision has come into effect since the export, or needs a job for when it does.
        recompute_state(family)
    if family.stale and family.kind == Kind.SUMMARY:
        enqueue(JobName.SUMMARIZE, QueueName.BULK, lease.subject, args={"session": family.session}, once=True)
    elif family.stale:
        enqueue(JobName.REDERIVE, QueueName.BULK, lease.subject, once=True)
