"""A restore is one transaction: until it has loaded, migrated and repeated every deletion, the old data stands."""

import zlib
from dataclasses import dataclass
from datetime import datetime, timedelta
from zipfile import BadZipFile, ZipFile

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, transaction
from pydantic import ValidationError

from lifecycle import ledger
from lifecycle.backup import schema
from lifecycle.backup.archive import FORMAT, MANIFEST, PREFIX, SUFFIX, VERSION, Manifest, load_table
from lifecycle.backup.key import KEY_FILE, take_over_key
from lifecycle.backup.replay import replay
from lifecycle.models import Erasure
from lifecycle.storage import names_in, storage_at, storage_errors
from memories.errors import Conflict, Invalid
from memories.models import Subject
from retrieval.cache import clear_all

# A deletion may be committed a while after it is dated, and the clocks of two hosts may differ.
REPLAY_MARGIN = timedelta(days=1)
GIVE_UP = "or pass --without-ledger, and accept that whatever was deleted since the backup comes back"


@dataclass(frozen=True)
class Restored:
    made_at: datetime
    subjects: int
    deletions_repeated: int
    took_over_key: bool


def restore(source: str, *, overwrite: bool = False, ledger_at: str = "", without_ledger: bool = False) -> Restored:
    """From a backup's file, or from the newest one in a folder or under an S3 prefix."""
    try:
        with _open(source) as file, ZipFile(file) as archive, transaction.atomic():
            manifest = _manifest(archive)
            if not overwrite and _holds_data():
                raise Conflict("This database holds data: pass --overwrite to replace it")
            if not without_ledger:
                _find_ledger(manifest, ledger_at)
            took_over_key = take_over_key(ledger_at or manifest.ledger, manifest.ledger_key)
            _load(archive, manifest)
            # Only now, with the tables locked, can no further deletion be accepted.
            repeated = replay(_deletions_since(manifest, without_ledger))
            # Ids are given out again, so no cached copy may outlive the old data.
            clear_all()
            return Restored(manifest.created_at, Subject.objects.count(), repeated, took_over_key)
    except (BadZipFile, zlib.error, EOFError, DataError, IntegrityError) as error:
        raise Invalid("backup", f"it is damaged ({type(error).__name__}); nothing was changed") from None


def _open(source: str) -> "File[bytes]":
    folder, _, name = source.rpartition("/") if source.endswith(SUFFIX) else (source, "", "")
    storage = storage_at(folder or ("/" if source.startswith("/") else "."))
    name = name or max((n for n in names_in(storage, "") if n.startswith(PREFIX) and n.endswith(SUFFIX)), default="")
    if not (name and storage.exists(name)):
        raise Invalid("backup", f"there is none at {source}")
    return storage.open(name)


def _manifest(archive: ZipFile) -> Manifest:
    try:
        manifest = Manifest.model_validate_json(archive.read(MANIFEST))
    except (KeyError, ValidationError):
        raise Invalid("backup", "it has no readable manifest, so `memoryhub backup` did not make it") from None
    if (manifest.format, manifest.version) != (FORMAT, VERSION):
        raise Invalid("backup", f"this release reads only version {VERSION} of {FORMAT}")
    return manifest


def _holds_data() -> bool:
    """A first start makes a project, a key and a user, and those alone need no protecting."""
    tables = set(connection.introspection.table_names())
    return any(model._meta.db_table in tables and model._base_manager.exists() for model in (Subject, Erasure))


def _find_ledger(manifest: Manifest, named: str) -> None:
    """Take in the ledger that went on from this backup. Its old place may have newer entries than our copy."""
    place, held = named or manifest.ledger, ledger.knows_backup(default_storage, manifest.id)
    unreachable: tuple[type[Exception], ...] = (Invalid, *storage_errors())
    try:
        found = ledger.knows_backup(storage := storage_at(place), manifest.id)
    except unreachable:
        found = False
    if found:
        ledger.adopt(storage)
    elif named or not held:
        raise Conflict(
            f"The deletion ledger of this backup is not at {place}, or cannot be read there: name the folder or "
            f"bucket that holds its `ledger` folder with --ledger, {GIVE_UP}"
        )


def _load(archive: ZipFile, manifest: Manifest) -> None:
    schema.rebuild(manifest.migrations)
    for table in schema.tables_at(manifest.migrations):
        try:
            load_table(archive, table, manifest.columns[table])
        except KeyError:
            raise Invalid("backup", f"it lacks the table {table}; nothing was changed") from None
    connection.check_constraints()
    schema.reset_sequences(manifest.migrations)
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    schema.analyze()


def _deletions_since(manifest: Manifest, without_ledger: bool) -> list[ledger.Entry]:
    """Under another key, neither an entry nor a restored block would match anyone."""
    entries, ours = list(ledger.entries_since(manifest.created_at - REPLAY_MARGIN)), ledger.key_check()
    needed = {entry.key for entry in entries if entry.at >= manifest.created_at or entry.key == manifest.ledger_key}
    if Erasure.objects.exists():
        needed.add(manifest.ledger_key)
    if needed - {ours} and not without_ledger:
        raise Conflict(
            "The deletion ledger was written with another key: stop MemoryHub here, and set MEMORYHUB_LEDGER_KEY to "
            f"that key or copy the file `{KEY_FILE}` from the old data folder into this one; {GIVE_UP}"
        )
    return [entry for entry in entries if entry.key == ours]
