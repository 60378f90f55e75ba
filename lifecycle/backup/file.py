"""A backup is one zip file: a manifest, and each table in PostgreSQL's COPY text. It needs no pg_dump."""

import uuid
from contextlib import nullcontext
from datetime import UTC, datetime
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from psycopg import sql
from pydantic import AwareDatetime, BaseModel

from lifecycle.backup.encryption import encrypting
from lifecycle.backup.schema import tables_at
from lifecycle.privacy import ledger
from lifecycle.snapshot import snapshot
from lifecycle.storage import S3_SCHEME, new_private_file, storage_at
from memories.errors import Conflict, Invalid

FORMAT = "memoryhub-backup"
VERSION = 1
MANIFEST = "manifest.json"
PREFIX, SUFFIX, ENCRYPTED_SUFFIX = "memoryhub-", ".zip", ".zip.enc"
SUFFIXES = (SUFFIX, ENCRYPTED_SUFFIX)
COPY_BYTES = 1024**2


class Manifest(BaseModel, frozen=True):
    format: str
    version: int
    id: uuid.UUID
    created_at: AwareDatetime
    # The schema that the rows fit: a restore builds it again, loads them, and migrates on from there.
    migrations: list[tuple[str, str]]
    columns: dict[str, list[str]]
    # The ledger's location and key check. It keeps growing after the backup, so the backup holds no copy of it.
    ledger: str
    ledger_key: str


def back_up(destination: str) -> str:
    """Add a backup to a folder or an S3 prefix. Returns its name there."""
    storage, started_at, encrypts = storage_at(destination), timezone.now(), bool(settings.BACKUP_KEY)
    if destination.startswith(S3_SCHEME) and not encrypts:
        raise Invalid(
            "MEMORYHUB_BACKUP_KEY", "a backup to S3 is encrypted: set a passphrase, and keep it elsewhere too"
        )
    name = f"{PREFIX}{started_at.astimezone(UTC):{ledger.STAMP}}{ENCRYPTED_SUFFIX if encrypts else SUFFIX}"
    with new_private_file(storage, name) as file, encrypting(file) if encrypts else nullcontext(file) as plain:
        ledger.mark_backup(_write(plain, started_at).id)
    return name


def load_table(zip_file: ZipFile, table: str, columns: list[str]) -> None:
    with (
        zip_file.open(_member(table)) as rows,
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(_copy(table, columns, "FROM STDIN")) as copy,
    ):
        while chunk := rows.read(COPY_BYTES):
            copy.write(chunk)


def _write(file: IO[bytes], started_at: datetime) -> Manifest:
    with snapshot(of_all_subjects=True), ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as zip_file:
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
        zip_file.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        for table, columns in manifest.columns.items():
            _write_table(zip_file, table, columns)
    return manifest


def _write_table(zip_file: ZipFile, table: str, columns: list[str]) -> None:
    with (
        zip_file.open(_member(table), "w", force_zip64=True) as rows,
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
