"""Keeping an upload that was downloaded from a bucket between the turns of its import's job.

The copy has no name on disk, so it goes with its worker. It also goes soon after its import has ended elsewhere, or
its subject was erased.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, cast
from uuid import UUID

from django.core.files import File
from django.core.files.storage import FileSystemStorage
from django.db import DatabaseError, connection

from memories.jobs.lease import Reschedule
from memoryhub.integrations.models import Import

CHECK_SECONDS = 5

_kept: dict[UUID, tuple["File[Any]", threading.Timer]] = {}
_lock = threading.Lock()


@contextmanager
def opened_upload(run: Import) -> Iterator[IO[bytes]]:
    upload = _take(run.pk) or run.upload.storage.open(str(run.upload.name))
    goes_on = False
    try:
        yield cast(IO[bytes], upload.file)
    except Reschedule:
        goes_on = not isinstance(run.upload.storage, FileSystemStorage)
        raise
    finally:
        if goes_on:
            with _lock:
                _keep(run.pk, upload)
        else:
            upload.close()


def _take(run_id: UUID) -> "File[Any] | None":
    with _lock:
        if run_id not in _kept:
            return None
        upload, check = _kept.pop(run_id)
    check.cancel()
    return upload


def _keep(run_id: UUID, upload: "File[Any]") -> None:
    check = threading.Timer(CHECK_SECONDS, _check, [run_id])
    check.daemon = True
    _kept[run_id] = upload, check
    check.start()


def _check(run_id: UUID) -> None:
    is_wanted = False
    with suppress(DatabaseError):
        is_wanted = Import.objects.filter(pk=run_id, finished_at=None).exclude(subject__erasing=True).exists()
    connection.close()
    with _lock:
        # The job may have taken the file meanwhile, and even have put it back.
        if run_id in _kept and _kept[run_id][1] is threading.current_thread():
            upload, _ = _kept.pop(run_id)
            if is_wanted:
                _keep(run_id, upload)
            else:
                upload.close()
