"""The job belongs to the project, so that it outlives the subject. Each batch commits with its counts."""

from uuid import UUID

from django.utils import timezone

from lifecycle.deletion.caches import clear_now_and_later, clear_or_wait
from lifecycle.erasure.counts import added
from lifecycle.erasure.speaker import erase_speaker_batch
from lifecycle.erasure.subject import erase_subject_batch, finish_subject
from lifecycle.models import Erasure, ErasureStatus
from memories.jobs.lease import Lease
from memories.models import Subject


def run_erasure(lease: Lease) -> None:
    erasure_id = lease.job.args["erasure"]
    while True:
        with lease.step():
            done = advance(erasure_id)
        if done:
            break
        lease.take_turns()
    with lease.finish():
        pass


def advance(erasure_id: UUID) -> bool:
    """In a transaction: remove one batch or, where a search finds none, write the receipt. True once it is done."""
    pending = Erasure.objects.unfinished().filter(pk=erasure_id)
    subject = Subject.objects.select_for_update(no_key=True).filter(pk__in=pending.values("subject")).first()
    erasure = pending.select_for_update().first()
    if erasure is None:
        return True

    if subject:
        removed = erase_speaker_batch(subject, erasure) if erasure.of_speaker else erase_subject_batch(subject)
        if removed is not None:
            pending.update(counts=added(erasure.counts, removed))
            return False
        clear_or_wait(subject.pk)
        clear_now_and_later(subject)
        if not erasure.of_speaker:
            finish_subject(subject)
    pending.update(status=ErasureStatus.DONE, finished_at=timezone.now(), subject=None, speaker="")
    return True
