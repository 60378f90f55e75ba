"""Summaries and derived memories may paraphrase deleted text, so they are deleted whole and generated again."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Q, QuerySet

from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Derivation, Family, Job, Observation, QueueName, Subject, Transition
from memories.vocabulary import Kind

SECONDARY = Q(derived=True) | Q(kind=Kind.SUMMARY)
DERIVATIVE_DELETED = "derivative_deleted"


def dependents_of(
    subject: Subject, sources: Collection[UUID] | QuerySet[Family], sessions: Collection[str]
) -> set[UUID]:
    derived = Derivation.objects.filter(source__in=sources).values_list("derived_id", flat=True)
    summaries = subject.families.filter(kind=Kind.SUMMARY, session__in=sessions).values_list("pk", flat=True)
    return {*derived, *summaries}


def redo(subject: Subject, dependents: Collection[UUID], gone: Collection[UUID], *, actor: str) -> None:
    """Queue each dependent to be generated again, unless it was forgotten. Call this before deleting them."""
    for family in Family.objects.filter(pk__in=dependents):
        if family.forgotten_at:
            never_redo(subject, [family.pk], actor=actor)
        elif family.kind == Kind.SUMMARY:
            enqueue(JobName.SUMMARIZE, QueueName.KNOWLEDGE, subject, args={"session": family.session}, once=True)
        else:
            sources = [pk for pk in family.sources.values_list("source_id", flat=True) if pk not in gone]
            enqueue(JobName.REDERIVE, QueueName.KNOWLEDGE, subject, args={"sources": [str(pk) for pk in sources]})


def never_redo(subject: Subject, memories: Collection[UUID], *, actor: str) -> None:
    """Prevent consolidation and queued summary jobs from generating these memories again."""
    Transition.objects.bulk_create(
        Transition(subject=subject, memory_id=source, action=DERIVATIVE_DELETED, actor=actor)
        for source in Derivation.objects.filter(derived__in=memories).values_list("source_id", flat=True)
    )
    for session in Family.objects.filter(pk__in=memories, kind=Kind.SUMMARY).values_list("session", flat=True):
        _summary_jobs(subject, session).delete()


def drop_emptied_sessions(subject: Subject, sessions: Collection[str]) -> None:
    """Delete the summary jobs of sessions with no observation left, since those jobs hold the session's name."""
    for session in sessions:
        if not Observation.objects.filter(subject=subject, session=session).exists():
            _summary_jobs(subject, session).delete()


def _summary_jobs(subject: Subject, session: str) -> QuerySet[Job]:
    return subject.jobs.filter(name=JobName.SUMMARIZE, args__session=session)
