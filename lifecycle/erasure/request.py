"""Accepting an erasure. From the commit on, the data is hidden and no running job can write."""

from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta
from django.db import transaction
from django.utils import timezone

from lifecycle import ledger
from lifecycle.deletion.caches import clear_now_and_later
from lifecycle.deletion.purge import fence
from lifecycle.erasure.counts import added, held_on
from lifecycle.erasure.speaker import hide_speaker
from lifecycle.models import Erasure, ErasureStatus
from memories.errors import Invalid
from memories.fingerprints import fingerprint
from memories.inputs import Identifier, Input, Moment, parse
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Block, Lane, Project, Subject

TIME_TO_COMPLY = relativedelta(months=1)
# A date that was typed in a time zone ahead of ours.
CLOCK_ALLOWANCE = timedelta(days=1)


class ErasureInput(Input):
    subject: Identifier
    speaker: Identifier | None = None
    block: bool = False
    received_at: Moment | None = None


def request_erasure(
    project: Project,
    subject_name: str,
    *,
    speaker: str = "",
    block: bool = False,
    actor: str,
    received_at: datetime | None = None,
) -> Erasure:
    given = parse(ErasureInput, {"subject": subject_name, "speaker": speaker or None, "received_at": received_at})
    received_at = given.received_at or timezone.now()
    if received_at > timezone.now() + CLOCK_ALLOWANCE:
        raise Invalid("received_at", "must not lie in the future")
    if speaker == subject_name:
        raise Invalid("speaker", "is the subject itself; leave it out to erase the subject")

    with transaction.atomic():
        erasure = Erasure(
            project=project,
            fingerprint=fingerprint(project.pk, subject_name, speaker),
            subject=_lock(project, subject_name),
            of_speaker=bool(speaker),
            speaker=speaker,
            block=block,
            actor=actor,
            received_at=received_at,
        )
        accept(erasure)
        ledger.record(
            ledger.Entry(
                id=erasure.pk,
                at=erasure.accepted_at,
                deleted=ledger.Deleted.SPEAKER if speaker else ledger.Deleted.SUBJECT,
                project=ledger.seal_project(project),
                targets=[erasure.fingerprint],
                block=block,
                received_at=received_at,
            )
        )
    return erasure


def erased_since(project: Project, subject_name: str, moment: datetime) -> bool:
    """Whether data that was handed over at that moment, and is not stored yet, has been erased meanwhile."""
    return Erasure.objects.about(project, subject_name).filter(accepted_at__gte=moment).exists()


def accept(erasure: Erasure) -> None:
    """Save a request, hide its data and ask for its job. The caller holds the subject's lock."""
    erasure.due_at = erasure.received_at + TIME_TO_COMPLY
    erasure.expected = erasure.counts = added({}, {})
    if erasure.block:
        Block.objects.get_or_create(fingerprint=erasure.fingerprint, defaults={"project": erasure.project})

    if subject := erasure.subject:
        erasure.expected = held_on(subject, erasure.speaker)
        fence(subject)
        if erasure.of_speaker:
            erasure.counts = added({}, hide_speaker(subject, erasure.speaker, actor=erasure.actor))
        else:
            Subject.objects.filter(pk=subject.pk).update(erasing=True)
        clear_now_and_later(subject)
        enqueue(JobName.ERASE, Lane.KNOWLEDGE, erasure.project, args={"erasure": str(erasure.pk)})
    else:
        erasure.status, erasure.finished_at, erasure.speaker = ErasureStatus.DONE, timezone.now(), ""
    erasure.save(force_insert=True)


def _lock(project: Project, name: str) -> Subject | None:
    """Wait for the writes in flight, and make later ones wait."""
    subject, created = Subject.objects.select_for_update().get_or_create(project=project, name=name, erasing=False)
    if not created:
        return subject
    # The row was made only so that a first write under this name waits, and then finds the block.
    subject.delete()
    # A repeated request is not done before the earlier one is.
    return Subject.objects.select_for_update().filter(project=project, name=name).order_by("pk").last()
