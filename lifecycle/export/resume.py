"""The work that follows a load: indexing, and whatever was unfinished when the export was made."""

from django.db.models import Q, QuerySet

from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Family, Lane, Observation, ObservationStatus, Revision
from memories.search import index
from memories.settle import periods_of, settle
from memories.vocabulary import Form, Kind

BATCH_SIZE = 64


def resume_forming(observation: Observation) -> None:
    if observation.status == ObservationStatus.DONE or observation.purged_at:
        return
    Observation.objects.filter(pk=observation.pk).update(status=ObservationStatus.PENDING, finished_at=None)
    if observation.form == Form.FACTS or observation.recallable_at:
        enqueue(JobName.FACTS, Lane.BULK, observation, args={"stored": observation.candidates.exists()})
    else:
        last = observation.candidates.filter(kind=Kind.EPISODIC).order_by("part", "end").last()
        enqueue(JobName.EPISODES, Lane.BULK, observation, args={"resume_at": [last.part, last.end]} if last else {})


def index_loaded(lease: Lease) -> None:
    """Give search entries to each of the subject's revisions that should have one and has none."""
    while families := list(_next_families(lease)):
        unindexed = Revision.objects.filter(family__in=families, family__archived_at=None, entry=None)
        texts = dict(unindexed.values_list("pk", "text"))
        prepared = dict(zip(texts, index.prepare(list(texts.values())), strict=True))
        with lease.step(after=[families[-1].created_at.isoformat(), str(families[-1].pk)]):
            revisions = list(unindexed.filter(pk__in=prepared).select_related("family"))
            index.add(revisions, [prepared[revision.pk] for revision in revisions])
            for family in {revision.family for revision in revisions}:
                _catch_up(lease, family)
        lease.take_turns()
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
    else:
        # A later revision has come into effect since the export, or needs a job for when it does.
        settle(family)
    if family.stale and family.kind == Kind.SUMMARY:
        enqueue(JobName.SUMMARIZE, Lane.BULK, lease.subject, args={"session": family.session}, once=True)
    elif family.stale:
        enqueue(JobName.REDERIVE, Lane.BULK, lease.subject, once=True)
