"""An import as a durable job: the file waits in the default storage, and goes when the job ends."""

import time
from typing import IO, Any, cast

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.utils import timezone

from memories.errors import Outage, Refusal
from memories.inputs import parse
from memories.jobs.lease import SLICE_SECONDS, Again, Lease, LeaseLost
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Lane, Project, Subject
from memories.observe import hold_subject
from memoryhub.integrations.imports.entries import Format
from memoryhub.integrations.imports.formats import recognise
from memoryhub.integrations.imports.load import ImportOptions, batches, store, store_own_export
from memoryhub.integrations.imports.source import Source
from memoryhub.integrations.models import Import

GAVE_UP = "The import's job failed too often. Upload the file again: what was stored is not stored twice."


def start_import(project: Project, file: "File[Any]", *, subject_name: str = "", dry_run: bool = False) -> Import:
    """Accept an upload, or refuse it at once where nothing of it could be imported."""
    subject = parse(ImportOptions, {"project": project.name, "subject": subject_name or None}).subject
    source = Source(cast(IO[bytes], file.file))
    run = Import(project=project, dry_run=dry_run, format=recognise(source, subject), size=source.size)
    _end_abandoned(project)

    file.seek(0)
    run.upload.save(run.pk.hex, file, save=False)
    try:
        with transaction.atomic():
            run.subject = Subject.objects.get(pk=hold_subject(project, subject)) if subject else None
            run.save(force_insert=True)
            enqueue(JobName.IMPORT, Lane.BULK, run.subject or project, args={"import": str(run.pk)})
    except Exception:
        run.upload.delete(save=False)
        raise
    return run


def run_import(lease: Lease) -> None:
    run = Import.objects.select_related("project", "subject").get(pk=lease.job.args["import"])
    if not run.finished_at:
        try:
            with run.upload.open("rb") as upload:
                _load(lease, run, Source(upload.file))
            _end(run)
        except Refusal as refusal:
            _end(run, str(refusal))
        except (Again, LeaseLost, Outage):
            raise
        except Exception:
            if lease.job.attempts >= settings.JOB_MAX_ATTEMPTS:
                _end(run, GAVE_UP)
            raise
    with lease.finish():
        _remove_upload(run)


def _load(lease: Lease, run: Import, source: Source) -> None:
    subject = run.subject.name if run.subject else None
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
            raise Again


def _end(run: Import, error: str = "") -> None:
    """Marked first, so that a job which dies in between does not look for a file that is gone."""
    Import.objects.filter(pk=run.pk).update(error=error, finished_at=timezone.now())
    _remove_upload(run)


def _remove_upload(run: Import) -> None:
    run.upload.delete(save=False)
    Import.objects.filter(pk=run.pk).update(upload="")


def _end_abandoned(project: Project) -> None:
    """A job that killed its worker each time never got to remove its file."""
    for args in project.jobs.failed().filter(name=JobName.IMPORT).values_list("args", flat=True):
        for run in Import.objects.filter(pk=args["import"]).exclude(upload=""):
            _end(run, GAVE_UP)
