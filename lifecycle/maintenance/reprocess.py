"""Forming a subject's facts again from its kept observations, with the models of this release.

A fact goes only where nobody has touched it and all of its sources are still held; its words are then read afresh.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from lifecycle.batches import ACTOR as MAINTENANCE
from lifecycle.privacy.deletion.purge import MEMORY_DELETED
from lifecycle.privacy.deletion.redact import store_again
from memories.changes.record import record_changes
from memories.database.cluster import has_citus
from memories.database.scope import subject_scope
from memories.extraction.extractors import get_extractor
from memories.extraction.findings import FactExtractor, Statement, Turn
from memories.extraction.session import context_turns, messages_before
from memories.history.families import locked
from memories.history.revising import stronger_type, take_back_endings
from memories.history.state import recompute_episodes, recompute_state, retire_dependents
from memories.jobs.lease import Lease, Reschedule
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.knowledge.entities import attach, entities_of, refresh
from memories.models import (
    Candidate,
    ChangeType,
    Evidence,
    Family,
    Job,
    JobState,
    Project,
    QueueName,
    Review,
    Subject,
    Transition,
)
from memories.models.revision import SYSTEM
from memories.reform import reform, reformable
from memories.resolution.referent import referent_of
from memories.text.details import values_in
from memories.vocabulary import Cue, FactType, Kind

WAIT_SECONDS = 2
BATCH_SIZE = 50
# Of a long message, this much on each side of a fact is read again.
CONTEXT_CHARS = 2000
# Such words are not read again, or were deleted with another fact, so a fact that rests on them could not form again.
_UNREADABLE = (
    Q(episode__forgotten_at__isnull=False)
    | Q(episode__silenced=True)
    | Q(episode__edited=True)
    | ~Q(quote__regex=r"\S")
)


@dataclass(frozen=True)
class ReprocessPreview:
    subjects: int
    observations: int
    facts_open_to_change: int
    facts_kept: int


def preview(project: Project, subject_name: str | None) -> ReprocessPreview:
    subjects = _subjects(project, subject_name)
    observations = reformable(project, subject_name)
    facts = Family.objects.visible().filter(subject__in=subjects, kind=Kind.SEMANTIC, derived=False)
    open_to_change = 0
    # A cluster can answer this only for one subject at a time.
    for scope in subjects.values_list("pk", flat=True) if has_citus() else [None]:
        with subject_scope(scope):
            open_to_change += _untouched(facts, project).count()
    return ReprocessPreview(subjects.count(), observations.count(), open_to_change, facts.count() - open_to_change)


def reprocess(project: Project, subject_name: str | None) -> None:
    """Queue the reprocessing job on the bulk queue."""
    ids = _subjects(project, subject_name).order_by("pk").values_list("pk", flat=True)
    if (first := ids.first()) is not None:
        enqueue(JobName.REPROCESS, QueueName.BULK, project, args={"subject": first, "last": ids.last()}, once=True)


def reprocess_next_subject(lease: Lease) -> None:
    """Reprocess one subject per run, so that its dropped facts are formed again without a long wait."""
    project, args = lease.job.project, lease.job.args
    forming = Job.objects.filter(subject=args.get("forming", 0), name=JobName.FACTS, queue=QueueName.BULK)
    if forming.filter(state__in=[JobState.WAITING, JobState.RUNNING]).exists():
        raise Reschedule(WAIT_SECONDS)
    subjects = Subject.objects.in_project(project).filter(pk__range=(args["subject"], args["last"]))
    if (subject := subjects.order_by("pk").first()) is None:
        with lease.finish():
            return
    with subject_scope(subject.pk):
        _reprocess(lease, subject)
    raise Reschedule


def _reprocess(lease: Lease, subject: Subject) -> None:
    project = lease.job.project
    facts = _untouched(subject.families.visible().filter(kind=Kind.SEMANTIC, derived=False), project).order_by("pk")
    if lease.job.args["subject"] != subject.pk:
        # The place that was reached may be in a subject that has been erased since.
        lease.note(subject=subject.pk, after=None)
    while batch := list((facts.filter(pk__gt=after) if (after := lease.job.args.get("after")) else facts)[:BATCH_SIZE]):
        statements = {fact.pk: list(_read_again(fact, get_extractor(policy=project.policy))) for fact in batch}
        kept = {}
        with lease.step(), locked(subject.pk):
            for fact in facts.filter(current_revision__in=[one.current_revision_id for one in batch]):
                # Dropping an earlier one may have changed it.
                fact.refresh_from_db()
                if statement := _keep_or_drop(subject, fact, statements[fact.pk]):
                    kept[fact.pk] = statement
        for fact in subject.families.filter(pk__in=kept, entity=None).order_by("pk"):
            _find_entity(lease, fact, kept[fact.pk])
        lease.note(after=str(batch[-1].pk))
        lease.yield_to_others()
    with lease.step(subject=subject.pk + 1, forming=subject.pk, after=None):
        reform(reformable(project, subject.name))


def _subjects(project: Project, name: str | None) -> QuerySet[Subject]:
    subjects = Subject.objects.in_project(project)
    return subjects.filter(pk=subjects.named(project, name).pk) if name else subjects


def _untouched(facts: QuerySet[Family], project: Project) -> QuerySet[Family]:
    """Not edited, pinned, forgotten, merged or reviewed by a person, and drawn from kept observations alone."""
    fact = OuterRef("pk")
    sides = Q(existing=fact) | Q(rival=fact)
    elsewhere = Evidence.objects.filter(revision__family=fact).exclude(observation__in=reformable(project))
    return facts.filter(
        ~Exists(elsewhere),
        ~Exists(Review.objects.filter(sides).exclude(action="")),
        ~Exists(Family.objects.filter(merged_into=fact)),
        ~Exists(Transition.objects.filter(memory_id=fact).exclude(actor__in=(SYSTEM, MAINTENANCE))),
        ~Exists(Evidence.objects.filter(_UNREADABLE, revision__family=fact)),
        pinned=False,
        edited=False,
        forgotten_at=None,
        merged_into=None,
        key="",
    )


def _read_again(fact: Family, extractor: FactExtractor) -> Iterator[Statement]:
    """What the local model finds in the words that the fact rests on."""
    for row in fact.current_revision.evidence.select_related("observation").order_by("-observed_at")[:3]:
        part, start = row.observation.part(row.part), max(0, row.start - CONTEXT_CHARS)
        turn = Turn(part.text[start : row.end + CONTEXT_CHARS], part.role, part.speaker)
        for found in extractor.extract([*context_turns(messages_before(row.observation, row.part)), turn]):
            if isinstance(found, Statement) and found.span.shifted(start).overlaps(row.span):
                yield found


def _keep_or_drop(subject: Subject, fact: Family, statements: list[Statement]) -> Statement | None:
    """Keep an undisputed, unrevised fact that the model confirms, or a safety fact that it finds. Drop the rest.

    Returns the model's reading of a fact that is kept.
    """
    is_plain = not fact.disputed and fact.revisions.count() == 1
    statements = [one for one in statements if one.speaker in ("", fact.speaker)]
    is_confirmed = len(statements) > 0 and all(one.cue is Cue.NONE and not one.tentative for one in statements)
    if not ((is_plain and is_confirmed) or (fact.type == FactType.SAFETY and statements)):
        _drop(subject, fact)
        return None
    fact.topic, fact.about, fact.type = (
        statements[0].topic,
        statements[0].about,
        stronger_type(statements[0].type, fact.type),
    )
    revision, read = fact.current_revision, statements[0]
    if not revision.value and read.value and read.value in revision.text:
        revision.family, revision.topic, revision.about = fact, read.topic, read.about
        revision.value, revision.value_holds = read.value, read.value_holds
        revision.side_values = values_in(revision.text, read.side_values)
        store_again(revision)
    recompute_state(fact)
    return read


def _find_entity(lease: Lease, fact: Family, statement: Statement) -> None:
    """A step for each fact: the embedder reads its mention outside the lock, and the next may mean the same entity."""
    if referent := referent_of(_as_candidate(fact, statement)):
        with lease.step(), locked(fact.subject_id):
            for unchanged in Family.objects.filter(pk=fact.pk, current_revision=fact.current_revision_id, entity=None):
                attach(unchanged, referent)
                recompute_state(unchanged)


def _as_candidate(fact: Family, statement: Statement) -> Candidate:
    labels = {name: getattr(statement, name) for name in ("text", "topic", "about", "value", "mention")}
    return Candidate(subject_id=fact.subject_id, speaker=fact.speaker, **labels)


def _drop(subject: Subject, fact: Family) -> None:
    episodes = set(Evidence.objects.filter(revision__family=fact).values_list("episode_id", flat=True))
    pairs = Review.objects.filter(Q(existing=fact) | Q(rival=fact)).values_list("existing", "rival")
    others = set().union(*pairs) - {fact.pk}
    said_at = set(fact.revisions.filter(corrects=None).values_list("said_at", flat=True))
    retire_dependents(subject, [fact])
    Candidate.objects.filter(family=fact).delete()
    entities = entities_of([fact.pk])
    # By this record, loading an earlier export does not put it beside the fact that its words give now.
    Transition.objects.create(subject=subject, memory_id=fact.pk, action=MEMORY_DELETED, actor=MAINTENANCE)
    record_changes(ChangeType.DELETED, subject.pk, [fact.pk])
    fact.delete()
    refresh(entities)
    take_back_endings(subject.pk, said_at)
    for other in Family.objects.filter(pk__in=others):
        recompute_state(other)
    recompute_episodes(subject, episodes)
    Subject.objects.filter(pk=subject.pk).update(facts_version=F("facts_version") + 1)
