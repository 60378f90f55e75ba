"""Restoring a backup. Loading, migrating and repeating deletions are one transaction, so a failure changes nothing."""

import zlib
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime, timedelta
from zipfile import BadZipFile, ZipFile

from django.apps import apps
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, transaction
from pydantic import ValidationError

from lifecycle.backup import schema
from lifecycle.backup.encryption import decrypted
from lifecycle.backup.file import FORMAT, MANIFEST, PREFIX, SUFFIXES, VERSION, Manifest, load_table
from lifecycle.backup.key import KEY_FILE, take_over_key
from lifecycle.backup.replay import replay
from lifecycle.backup.replay_forgetting import replay_forgetting
from lifecycle.models import Erasure
from lifecycle.privacy import ledger
from lifecycle.privacy.access import withdraw_again
from lifecycle.privacy.former_subjects import reserve_former_ids
from lifecycle.storage import names_in, storage_at, storage_errors
from memories.database import cluster
from memories.errors import Conflict, Invalid
from memories.models import SpentKey, Subject, SubjectToken
from retrieval.cache import clear_all
from retrieval.models import Segment

# A deletion may be committed a while after it is dated, and the clocks of two hosts may differ.
REPLAY_MARGIN = timedelta(days=1)
KEYED_BY_SUBJECT = ("memories", "0015_key_by_subject")
WITHOUT_LEDGER_HINT = (
    "or pass --without-ledger, and accept that whatever was deleted, forgotten or revoked since the backup comes back"
)


@dataclass(frozen=True)
class Restored:
    made_at: datetime
    subjects: int
    deletions_repeated: int
    forgetting_repeated: int
    withdrawals_repeated: int
    took_over_key: bool


def restore(source: str, *, overwrite: bool = False, ledger_at: str = "", without_ledger: bool = False) -> Restored:
    """Restore a backup file, or the newest backup in a folder or under an S3 prefix."""
    try:
        with _open(source) as file, decrypted(file) as plain, ZipFile(plain) as zip_file, transaction.atomic():
            manifest = _manifest(zip_file)
            if cluster.has_citus():
                cluster.use_one_connection_a_node()
            if not overwrite and _holds_data():
                raise Conflict("This database holds data: pass --overwrite to replace it")
            if not without_ledger:
                _find_ledger(manifest, ledger_at)
            took_over_key = take_over_key(ledger_at or manifest.ledger, manifest.ledger_key)
            _load(zip_file, manifest)
            # Only now, with the tables locked, can no further deletion be accepted.
            deletions, changes = _ledger_since(manifest, without_ledger)
            repeated = replay(deletions), replay_forgetting(changes), withdraw_again(changes)
            # The ledger does not say which of them were revoked since.
            SubjectToken.objects.all().delete()
            # Ids are given out again, so no cached copy may outlive the old data.
            clear_all()
            return Restored(manifest.created_at, Subject.objects.count(), *repeated, took_over_key)
    except (BadZipFile, zlib.error, EOFError, DataError, IntegrityError) as error:
        raise Invalid("backup", f"it is damaged ({type(error).__name__}); nothing was changed") from None


def _open(source: str) -> "File[bytes]":
    folder, _, name = source.rpartition("/") if source.endswith(SUFFIXES) else (source, "", "")
    storage = storage_at(folder or ("/" if source.startswith("/") else "."))
    name = name or max((n for n in names_in(storage, "") if n.startswith(PREFIX) and n.endswith(SUFFIXES)), default="")
    if not (name and storage.exists(name)):
        raise Invalid("backup", f"there is none at {source}")
    return storage.open(name)


def _manifest(zip_file: ZipFile) -> Manifest:
    try:
        manifest = Manifest.model_validate_json(zip_file.read(MANIFEST))
    except (KeyError, ValidationError):
        raise Invalid("backup", "it has no readable manifest, so `memoryhub backup` did not make it") from None
    if (manifest.format, manifest.version) != (FORMAT, VERSION):
        raise Invalid("backup", f"this release reads only version {VERSION} of {FORMAT}")
    return manifest


def _holds_data() -> bool:
    """Whether there are subjects or erasures. The project, key and user of a first start do not count."""
    tables = set(connection.introspection.table_names())
    return any(model._meta.db_table in tables and model._base_manager.exists() for model in (Subject, Erasure))


def _find_ledger(manifest: Manifest, named: str) -> None:
    """Copy in the ledger that belongs to this backup. Its original location may have newer entries than ours."""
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
            f"bucket that holds its `ledger` folder with --ledger, {WITHOUT_LEDGER_HINT}"
        )


def _load(zip_file: ZipFile, manifest: Manifest) -> None:
    """A cluster takes the rows straight into its shards, unless they are older than the keys that it needs."""
    is_cluster = cluster.has_workers()
    schema.rebuild(manifest.migrations)
    into_shards = is_cluster and KEYED_BY_SUBJECT in manifest.migrations
    with cluster.distributing(schema.models_at(manifest.migrations)) if into_shards else nullcontext():
        for table in schema.tables_at(manifest.migrations):
            try:
                load_table(zip_file, table, manifest.columns[table])
            except KeyError:
                raise Invalid("backup", f"it lacks the table {table}; nothing was changed") from None
        connection.check_constraints()
    schema.reset_sequences(manifest.migrations)
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    if is_cluster:
        cluster.distribute(apps.get_models())
    reserve_former_ids()
    # Ids of entries are given out again, also within those that a segment covers. Recalls ask for new segments.
    Segment.objects.only("pk").delete()
    schema.analyze()


def _ledger_since(
    manifest: Manifest, without_ledger: bool
) -> tuple[list[ledger.LedgerEntry], list[ledger.LedgerChange]]:
    """The ledger's deletions and changes since the backup. Refuses if they were written with another key."""
    since, ours = manifest.created_at - REPLAY_MARGIN, ledger.key_check()
    entries, changes = list(ledger.entries_since(since)), list(ledger.changes_since(since))
    records = ledger.binding([*entries, *changes])
    needed = {record.key for record in records if record.at >= manifest.created_at or record.key == manifest.ledger_key}
    if Erasure.objects.exists() or SpentKey.objects.exists():
        needed.add(manifest.ledger_key)
    if needed - {ours} and not without_ledger:
        raise Conflict(
            "The deletion ledger was written with another key: stop MemoryHub here, and set MEMORYHUB_LEDGER_KEY to "
            f"that key or copy the file `{KEY_FILE}` from the old data folder into this one; {WITHOUT_LEDGER_HINT}"
        )
    return [entry for entry in entries if entry.key == ours], [change for change in changes if change.key == ours]
