"""A backup is one zip file: a manifest, and each table in PostgreSQL's COPY text. It needs no pg_dump."""

import tempfile
import uuid
from datetime import UTC
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.files import File
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from psycopg import sql
from pydantic import AwareDatetime, BaseModel

from lifecycle import ledger
from lifecycle.backup.schema import tables_at
from lifecycle.snapshot import snapshot
from lifecycle.storage import save_durably, storage_at
from memories.errors import Conflict

FORMAT = "memoryhub-backup"
VERSION = 1
MANIFEST = "manifest.json"
PREFIX, SUFFIX = "memoryhub-", ".zip"
COPY_BYTES = 1024**2


class Manifest(BaseModel, frozen=True):
    format: str
    version: int
    id: uuid.UUID
    created_at: AwareDatetime
    # The schema that the rows fit: a restore builds it again, loads them, and migrates on from there.
    migrations: list[tuple[str, str]]
    columns: dict[str, list[str]]
    # The ledger goes on after the backup, so a backup says where it is kept, and holds neither it nor its key.
    ledger: str
    ledger_key: str


def back_up(destination: str) -> str:
    """Add a backup to a folder or an S3 prefix. Returns its name there."""
    storage = storage_at(destination)
    with tempfile.TemporaryFile() as draft:
        manifest = _write(draft)
        ledger.mark_backup(manifest.id)
        name = f"{PREFIX}{manifest.created_at.astimezone(UTC):{ledger.STAMP}}{SUFFIX}"
        save_durably(storage, name, File(draft))
    return name


def load_table(archive: ZipFile, table: str, columns: list[str]) -> None:
    with (
        archive.open(_member(table)) as rows,
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(_copy(table, columns, "FROM STDIN")) as copy,
    ):
        while chunk := rows.read(COPY_BYTES):
            copy.write(chunk)


def _write(file: IO[bytes]) -> Manifest:
    started_at = timezone.now()
    with snapshot(), ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        migrations = sorted(MigrationRecorder(connection).applied_migrations())
        if not migrations:
            raise Conflict("This database holds no MemoryHub data")
        manifest = Manifest(
            format=FORMAT,
            version=VERSION,
            id=uuid.uuid4(),
            created_at=started_at,
            migrations=migrations,
            columns=tables_at(migrations),
            ledger=f"s3://{settings.S3_BUCKET}" if settings.S3_BUCKET else str(settings.MEDIA_ROOT),
            ledger_key=ledger.key_check(),
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        for table, columns in manifest.columns.items():
            _write_table(archive, table, columns)
    return manifest


def _write_table(archive: ZipFile, table: str, columns: list[str]) -> None:
    with (
        archive.open(_member(table), "w", force_zip64=True) as rows,
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(_copy(table, columns, "TO STDOUT")) as copy,
    ):
        for row in copy:
            rows.write(row)


def _member(table: str) -> str:
    return f"tables/{table}.tsv"


def _copy(table: str, columns: list[str], direction: str) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL("COPY {} ({}) {}").format(sql.Identifier(table), names, sql.SQL(direction))
