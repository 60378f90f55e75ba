"""An import as a durable job: the file waits in the default storage, and goes when the job ends."""

import time
from typing import IO, Any, cast

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.utils import timezone

from memories.errors import Outage, Refusal
from memories.ingest.observe import hold_subject
from memories.inputs import parse
from memories.jobs.lease import SLICE_SECONDS, Lease, LeaseLost, Reschedule
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Project, QueueName, Subject
from memoryhub.integrations.imports.downloads import opened_upload
from memoryhub.integrations.imports.entries import Format
from memoryhub.integrations.imports.formats import recognise
from memoryhub.integrations.imports.load import NOTHING_IMPORTED, ImportOptions, batches, store, store_own_export
from memoryhub.integrations.imports.source import ImportFile
from memoryhub.integrations.models import Import
from retrieval.models import LoggedRecall

GAVE_UP = "The import's job failed too often. Upload the file again: what was stored is not stored twice."


def start_import(project: Project, file: "File[Any]", *, subject_name: str = "", dry_run: bool = False) -> Import:
    """Accept an upload, or refuse it at once where nothing of it could be imported."""
    subject = parse(ImportOptions, {"project": project.name, "subject": subject_name or None}).subject
    source = ImportFile(cast(IO[bytes], file.file))
    run = Import(project=project, dry_run=dry_run, format=recognise(source, subject), size=source.size)
    _end_abandoned(project)

    file.seek(0)
    run.upload.save(run.pk.hex, file, save=False)
    try:
        with transaction.atomic():
            if subject:
                _attach(run, subject)
            run.save(force_insert=True)
            enqueue(JobName.IMPORT, QueueName.BULK, run.subject or project, args={"import": str(run.pk)})
    except Exception:
        run.upload.delete(save=False)
        raise
    return run


def _attach(run: Import, name: str) -> None:
    """Give the import to its subject, whose erasure then takes the file too. A dry run makes no subject."""
    is_new = not Subject.objects.called(run.project, name).exists()
    with transaction.atomic():
        subject_id = hold_subject(run.project, name)
        if run.dry_run and is_new:
            run.subject_name = name
            transaction.set_rollback(True)
        else:
            run.subject = Subject.objects.get(pk=subject_id)


def run_import(lease: Lease) -> None:
    run = Import.objects.select_related("project", "subject").get(pk=lease.job.args["import"])
    if not run.finished_at:
        try:
            with opened_upload(run) as upload:
                _load(lease, run, ImportFile(upload))
            _end(run, NOTHING_IMPORTED if run.came_to_nothing else "")
        except Refusal as refusal:
            _end(run, str(refusal))
        except (Reschedule, LeaseLost, Outage):
            raise
        except Exception:
            if lease.job.attempts >= settings.JOB_MAX_ATTEMPTS:
                _end(run, GAVE_UP)
            raise
    with lease.finish():
        _remove_upload(run)
    _drop_unused_subject(run)


def _load(lease: Lease, run: Import, source: ImportFile) -> None:
    subject = run.subject.name if run.subject else run.subject_name or None
    if run.format == Format.MEMORYHUB:
        with lease.step():
            store_own_export(run, source, subject)
            run.save()
        return

    started, deadline = time.monotonic(), None
    for batch in batches(run, source, subject):
        # Each turn reads its way back to where the last one stopped, and then works at least as long as that took.
        now = time.monotonic()
        deadline = deadline or now + max(SLICE_SECONDS, now - started)
        with lease.step():
            store(run, batch)
            run.save()
        if time.monotonic() > deadline:
            raise Reschedule


def _end(run: Import, error: str = "") -> None:
    """Mark the import as finished, then remove its file, so that a retried job never looks for a missing file."""
    Import.objects.filter(pk=run.pk).update(error=error, subject_name="", finished_at=timezone.now())
    _remove_upload(run)


def _remove_upload(run: Import) -> None:
    run.upload.delete(save=False)
    Import.objects.filter(pk=run.pk).update(upload="")


@transaction.atomic
def _drop_unused_subject(run: Import) -> None:
    """Remove a subject that was made for this import, if nothing came to it. The lock waits for writes in flight."""
    if run.stored or run.subject_id is None:
        return
    made = Subject.objects.in_project(run.project).filter(pk=run.subject_id, created_at__gte=run.created_at)
    if (subject := made.select_for_update().first()) is None:
        return
    uploads = Import.objects.filter(subject=subject)
    recalls = LoggedRecall.objects.of(subject.pk)
    uses = (subject.observations, subject.families, recalls, subject.transitions, uploads.exclude(pk=run.pk))
    if not any(rows.exists() for rows in uses):
        uploads.update(subject=None)
        subject.delete()


def _end_abandoned(project: Project) -> None:
    """End the imports whose jobs failed without cleaning up, and remove their files."""
    for args in project.jobs.failed().filter(name=JobName.IMPORT).values_list("args", flat=True):
        for run in Import.objects.filter(pk=args["import"]).exclude(upload=""):
            _end(run, GAVE_UP)
