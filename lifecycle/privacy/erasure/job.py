"""The erasure job. It belongs to the project, so it outlives the subject. Each batch commits with its counts."""

from uuid import UUID

from django.utils import timezone

from lifecycle.models import Erasure, ErasureQuerySet, ErasureStatus
from lifecycle.privacy.deletion.caches import clear_now_and_later, clear_or_wait
from lifecycle.privacy.erasure.counts import added
from lifecycle.privacy.erasure.speaker import erase_speaker_batch
from lifecycle.privacy.erasure.subject import erase_subject_batch, finish_subject
from memories.database.scope import subject_scope
from memories.jobs.lease import Lease
from memories.models import Subject


def run_erasure(lease: Lease) -> None:
    erasure_id = lease.job.args["erasure"]
    while True:
        with lease.step():
            done = advance(erasure_id)
        if done:
            break
        lease.yield_to_others()
    with lease.finish():
        pass


def advance(erasure_id: UUID) -> bool:
    """Remove one batch, or write the receipt if nothing is left. Needs a transaction. Returns True once done."""
    pending = Erasure.objects.unfinished().filter(pk=erasure_id)
    subject_id = pending.values_list("subject", flat=True).first()
    with subject_scope(subject_id):
        subject = Subject.objects.select_for_update(no_key=True).filter(pk=subject_id).first() if subject_id else None
        return _advance(pending, subject)


def _advance(pending: ErasureQuerySet, subject: Subject | None) -> bool:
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
    pending.update(status=ErasureStatus.DONE, finished_at=timezone.now(), subject=None, speaker="", answers=[])
    return True
