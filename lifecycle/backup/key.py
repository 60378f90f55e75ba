"""A new data folder makes a ledger key of its own, under which a restored ledger would match nobody."""

import os
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.db import connection

from lifecycle import ledger
from memories.jobs.presence import live_lanes
from memories.models import Job

KEY_FILE = "ledger-key"


def take_over_key(old_storage: str, wanted: str) -> bool:
    """Replace ours by the key in the old data folder, if that has the `wanted` check and ours can be given up."""
    ours, key = settings.DATA_DIR / KEY_FILE, _read(Path(old_storage).expanduser().parent / KEY_FILE)
    if wanted == ledger.key_check() or ledger.key_check_of(key) != wanted or not _can_be_given_up(ours):
        return False
    with tempfile.NamedTemporaryFile("w", dir=ours.parent, delete=False) as draft:
        draft.write(key)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(ours)
    settings.LEDGER_KEY = key
    return True


def _can_be_given_up(ours: Path) -> bool:
    """Not one that the environment sets, that has sealed a deletion, or that a running hub would go on using."""
    sealed = (entry.key == ledger.key_check() for entry in ledger.entries_since(datetime.fromtimestamp(0, UTC)))
    return _read(ours) == settings.LEDGER_KEY and not any(sealed) and not _hub_runs()


def _hub_runs() -> bool:
    return Job._meta.db_table in connection.introspection.table_names() and bool(live_lanes())


def _read(file: Path) -> str:
    with suppress(OSError, UnicodeError):
        return file.read_text().strip()
    return ""
