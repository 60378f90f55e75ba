"""Indexing revisions under the subject's lock, where no model may run.

A text that only comes about under the lock, such as what a deletion leaves of a message, is found by its words at once.
Its vectors follow as soon as the lock is released, or else by a job that commits with it.
"""

import logging
from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.utils import timezone
from pydantic import JsonValue

from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Job, JobState, QueueName, Revision, Subject
from memories.search import index
from memories.search.active_model import hold_active, name_for_writes
from memories.search.reembed import lacking

logger = logging.getLogger(__name__)

# Workers leave the job to the process that made it for this long.
HEAD_START = timedelta(seconds=5)


def index_revisions(revisions: Sequence[Revision], indexables: Sequence[index.Indexable] | None = None) -> None:
    """Of one subject, each saved and with its `family` loaded."""
    if indexables is None:
        indexables = [index.without_model(revision.full_text) for revision in revisions]
    if waiting := index.add(revisions, indexables):
        subject, due_at = revisions[0].family.subject, timezone.now() + HEAD_START
        entries: JsonValue = [entry.pk for entry in waiting]
        job = enqueue(JobName.EMBED, QueueName.EPISODES, subject, args={"entries": entries}, due_at=due_at)
        transaction.on_commit(partial(_embed_at_once, job))


def embed_entries(lease: Lease) -> None:
    _embed(lease.job)
    with lease.finish():
        pass


def _embed_at_once(job: Job) -> None:
    try:
        _embed(job)
        Job.objects.filter(pk=job.pk, state=JobState.WAITING).delete()
    except Exception as error:
        logger.warning("Job %s is left to a worker, after %s", job.pk, type(error).__name__)


def _embed(job: Job) -> None:
    assert job.subject_id is not None, "entries belong to a subject"
    while True:
        model = name_for_writes()
        waiting = lacking(model).filter(subject=job.subject_id, pk__in=job.args["entries"])
        if not (texts := {entry.pk: entry.revision.full_text for entry in waiting.select_related("revision")}):
            return
        prepared = dict(zip(texts, index.prepare(list(texts.values()), model), strict=True))
        with transaction.atomic():
            # Deletions hold this lock, so an entry that is still there now stays until the commit.
            list(Subject.objects.select_for_update(no_key=True).filter(pk=job.subject_id))
            if hold_active(model) == model:
                kept = list(waiting.all())
                index.add_vectors(kept, [prepared[entry.pk] for entry in kept])
                # So that no ranking from before is reused.
                Subject.objects.filter(pk=job.subject_id).update(changed_at=timezone.now())
                return
