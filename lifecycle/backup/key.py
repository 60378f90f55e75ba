"""Copying the ledger key from an old data folder. Under a new folder's own key, no ledger entry would match."""

import os
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from django.conf import settings
from django.db import connection

from lifecycle.privacy import ledger
from memories.jobs.workers.presence import live_queues
from memories.models import Job

KEY_FILE = "ledger-key"


def take_over_key(old_storage: str, wanted: str) -> bool:
    """Replace the local key with the old folder's, if that has the `wanted` key check and replacing is safe."""
    ours, key = settings.DATA_DIR / KEY_FILE, _read(Path(old_storage).expanduser().parent / KEY_FILE)
    if wanted == ledger.key_check() or ledger.key_check_of(key) != wanted or not _is_replaceable(ours):
        return False
    with tempfile.NamedTemporaryFile("w", dir=ours.parent, delete=False) as draft:
        draft.write(key)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(ours)
    settings.LEDGER_KEY = key
    return True


def _is_replaceable(ours: Path) -> bool:
    """False if the environment sets the local key, a ledger record uses it, or a hub is running."""
    ever = datetime.fromtimestamp(0, UTC)
    records = ledger.binding(chain(ledger.entries_since(ever), ledger.changes_since(ever)))
    sealed = (record.key == ledger.key_check() for record in records)
    return _read(ours) == settings.LEDGER_KEY and not any(sealed) and not _hub_runs()


def _hub_runs() -> bool:
    return Job._meta.db_table in connection.introspection.table_names() and bool(live_queues())


def _read(file: Path) -> str:
    with suppress(OSError, UnicodeError):
        return file.read_text().strip()
    return ""
