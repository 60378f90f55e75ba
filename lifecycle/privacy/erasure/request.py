"""Accepting an erasure. From the commit on, the data is hidden and no running job can write."""

from collections.abc import Collection
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from lifecycle.models import Erasure, ErasureStatus
from lifecycle.privacy import ledger
from lifecycle.privacy.deletion.caches import clear_now_and_later
from lifecycle.privacy.deletion.purge import fence
from lifecycle.privacy.erasure.counts import added, held_on
from lifecycle.privacy.erasure.speaker import hide_speaker, speaks_in
from lifecycle.privacy.people import holdings_of, subjects_with_speaker
from memories.changes.record import record_erasure
from memories.database.scope import subject_scope
from memories.errors import Invalid
from memories.fingerprints import fingerprint
from memories.ingest.subjects import lock_or_create
from memories.inputs import Identifier, Input, Moment, parse
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Block, Project, QueueName, Subject, SubjectName
from memories.projects.tokens import revoke_tokens_of
from retrieval.usage.log_removal import scrub_queries_naming

TIME_TO_COMPLY = relativedelta(months=1)
# Allows for a date that was typed in a time zone ahead of the server's.
CLOCK_ALLOWANCE = timedelta(days=1)
REPEATED_WITHIN = timedelta(minutes=2)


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
    once: bool = False,
) -> Erasure:
    """With `once`, a request that `just_filed` finds is returned in place of a second."""
    given = parse(ErasureInput, {"subject": subject_name, "speaker": speaker or None, "received_at": received_at})
    received_at = given.received_at or timezone.now()
    if received_at > timezone.now() + CLOCK_ALLOWANCE:
        raise Invalid("received_at", "must not lie in the future")
    if speaker == subject_name:
        raise Invalid("speaker", "is the subject itself; leave it out to erase the subject")

    with transaction.atomic():
        subject = _lock(project, subject_name)
        if once and (earlier := just_filed(project, subject_name, speaker=speaker, block=block, actor=actor)):
            return earlier
        erasure = Erasure(
            project=project,
            fingerprint=fingerprint(project.pk, subject_name, speaker),
            subject=subject,
            of_speaker=bool(speaker),
            speaker=speaker,
            block=block,
            actor=actor,
            received_at=received_at,
        )
        erasure.bars_imports = _finds_data(erasure)
        accept(erasure, speaker or subject_name)
        # The name may be given to somebody else, whom the old tokens must not reach.
        revoke_tokens_of(erasure.fingerprint, actor=actor)
        ledger.record(
            ledger.LedgerEntry(
                id=erasure.pk,
                at=erasure.accepted_at,
                deleted=ledger.DeletedItem.SPEAKER if speaker else ledger.DeletedItem.SUBJECT,
                project=ledger.seal_project(project),
                targets=[erasure.fingerprint],
                block=block,
                received_at=received_at,
            )
        )
    return erasure


def erase_everywhere(
    project: Project,
    identifier: str,
    *,
    block: bool = False,
    actor: str,
    received_at: datetime | None = None,
    once: bool = False,
) -> list[Erasure]:
    """One request for each subject in which the identifier speaks, and last one for the subject of that name."""
    places = [(held.subject.name, held.speaker) for held in reversed(holdings_of(project, identifier))]
    if (block or not places) and (identifier, "") not in places:
        places.append((identifier, ""))
    return [
        request_erasure(project, name, speaker=speaker, block=block, actor=actor, received_at=received_at, once=once)
        for name, speaker in places
    ]


def just_filed(project: Project, subject_name: str, *, speaker: str, block: bool, actor: str) -> Erasure | None:
    """The same request by the same person a moment ago, if nothing has been stored since that it does not cover."""
    same = Erasure.objects.about(project, subject_name, speaker).filter(actor=actor, block=block)
    earlier = same.filter(accepted_at__gt=timezone.now() - REPEATED_WITHIN).first()
    subject = Subject.objects.called(project, subject_name).first()
    if earlier is None or subject is None:
        return earlier
    is_covered = speaker and not subject.observations.filter(received_at__gt=earlier.accepted_at).exists()
    return earlier if is_covered else None


def is_held(project: Project, subject_name: str, speaker: str = "") -> bool:
    """Whether an erasure would find anything."""
    subject = Subject.objects.called(project, subject_name).first()
    return subject is not None and (not speaker or speaks_in(subject, speaker))


def erased_since(project: Project, subject_name: str, moment: datetime, speakers: Collection[str] = ()) -> bool:
    """Whether data that was handed over at that moment, and is not stored yet, has been erased meanwhile."""
    people = [fingerprint(project.pk, subject_name, speaker) for speaker in ("", *speakers)]
    return Erasure.objects.filter(project=project, fingerprint__in=people, accepted_at__gte=moment).exists()


def accept(erasure: Erasure, identifier: str = "") -> None:
    """Save a request, hide its data and ask for its job. The caller holds the subject's lock.

    A request that is repeated from the ledger knows the person's identifier only where the database holds it.
    """
    erasure.due_at = erasure.received_at + TIME_TO_COMPLY
    erasure.expected = erasure.counts = added({}, {})
    if erasure.block:
        Block.objects.get_or_create(fingerprint=erasure.fingerprint, defaults={"project": erasure.project})

    if erasure.subject:
        identifier = identifier or erasure.speaker or erasure.subject.name
    if identifier:
        erasure.person = fingerprint(erasure.project_id, identifier)
        elsewhere = subjects_with_speaker(erasure.project, identifier).exclude(pk=erasure.subject_id or 0)
        erasure.speaks_in = {str(each.pk): fingerprint(each.project_id, each.name, identifier) for each in elsewhere}

    erasure.found = _finds_data(erasure)
    named = erasure.subject if erasure.found else None
    scrub_queries_naming(fingerprint(erasure.project_id, named.name) if named else erasure.fingerprint)
    if erasure.found and (subject := erasure.subject):
        with subject_scope(subject.pk):
            _hide(subject, erasure)
        clear_now_and_later(subject)
        enqueue(JobName.ERASE, QueueName.KNOWLEDGE, erasure.project, args={"erasure": str(erasure.pk)})
    else:
        erasure.status, erasure.finished_at, erasure.speaker = ErasureStatus.DONE, timezone.now(), ""
        erasure.subject = None
    erasure.save(force_insert=True)


def _hide(subject: Subject, erasure: Erasure) -> None:
    erasure.expected = held_on(subject, erasure.speaker)
    fence(subject)
    if erasure.of_speaker:
        erasure.counts = added({}, hide_speaker(subject, erasure))
    else:
        Subject.objects.filter(pk=subject.pk).update(erasing=True)
        SubjectName.objects.filter(subject=subject).delete()
        record_erasure(subject, erasure.pk)


def _finds_data(erasure: Erasure) -> bool:
    if erasure.subject is None or not erasure.of_speaker:
        return erasure.subject is not None
    under_way = Erasure.objects.unfinished().filter(fingerprint=erasure.fingerprint)
    return speaks_in(erasure.subject, erasure.speaker) or under_way.exists()


def _lock(project: Project, name: str) -> Subject | None:
    """Wait for the writes in flight, and make later ones wait."""
    subject_id, is_new = lock_or_create(project, name, "UPDATE")
    subject = Subject.objects.get(pk=subject_id)
    if not is_new:
        return subject
    # The row was made only so that a first write under this name waits, and then finds the block.
    with subject_scope(subject_id):
        subject.delete()
    # A repeated request is not done before the earlier one is.
    earlier = Erasure.objects.about(project, name).unfinished().aggregate(last=Max("subject"))["last"]
    return Subject.objects.select_for_update().filter(pk=earlier).first() if earlier else None
