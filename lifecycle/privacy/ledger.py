"""Deletions, forgetting and withdrawn access, kept outside the database for a restore to repeat. It names nobody."""

import hashlib
import hmac
import logging
import uuid
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from enum import StrEnum
from typing import TypeVar

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import Storage, default_storage
from django.utils import timezone
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from lifecycle.storage import names_in, save_durably, storage_errors
from memories.errors import Invalid, Outage
from memories.models import Project

logger = logging.getLogger(__name__)

DELETIONS = "ledger/deletions"
CHANGES = "ledger/changes"
# Each backup leaves a mark here, by which a restore recognises the ledger that belongs to it.
BACKUPS = "ledger/backups"
STAMP = "%Y%m%dT%H%M%S%fZ"


class DeletedItem(StrEnum):
    MEMORY = "memory"
    OBSERVATION = "observation"
    SPEAKER = "speaker"
    SUBJECT = "subject"


class Changed(StrEnum):
    FORGOTTEN = "forgotten"
    RESTORED = "restored"
    WITHDRAWN = "withdrawn"
    # Only cancels an earlier withdrawal.
    GRANTED = "granted"


def seal(*identity: object) -> str:
    """A keyed hash of the values, which identifies a row without revealing it."""
    return _sealed_with(settings.LEDGER_KEY, "/".join(map(str, identity)))


def key_check() -> str:
    return key_check_of(settings.LEDGER_KEY)


def key_check_of(key: str) -> str:
    """A hash that identifies a ledger key without revealing it."""
    return _sealed_with(key, "key")


def _sealed_with(key: str, message: str) -> str:
    return hmac.new(key.encode(), message.encode(), hashlib.sha256).hexdigest()


def seal_project(project: Project) -> str:
    # After a restore its number may be given out again; the time tells the two apart.
    return seal("project", project.pk, project.created_at.astimezone(UTC).isoformat())


class LedgerRecord(BaseModel, frozen=True):
    id: uuid.UUID = Field(default_factory=uuid.uuid4)
    at: AwareDatetime = Field(default_factory=timezone.now)
    key: str = Field(default_factory=key_check)


class LedgerEntry(LedgerRecord, frozen=True):
    """One accepted deletion."""

    deleted: DeletedItem
    project: str
    # The sealed ids of memories or of an observation, or the fingerprint of a subject or speaker.
    targets: list[str]
    # Where a memory's words stood (sealed observation, part, start, end): a backup may hold them not yet formed.
    spans: list[tuple[str, int, int, int]] = []
    of_fact: bool = False
    block: bool = False
    received_at: AwareDatetime | None = None


class LedgerChange(LedgerRecord, frozen=True):
    """A reversible change. The last one recorded for a target is the one that counts."""

    changed: Changed
    # Sealed grants (see `lifecycle.privacy.access`); or the sealed id of a memory, then of those merged into it.
    targets: list[str] = Field(min_length=1)
    spans: list[tuple[str, int, int, int]] = []
    of_fact: bool = False


Recorded = TypeVar("Recorded", bound=LedgerRecord)


def record(entry: LedgerEntry) -> None:
    """Call this last in the deletion's transaction: then no deletion is committed that the ledger lacks."""
    _write(DELETIONS, entry, "nothing was deleted")


def record_change(change: LedgerChange) -> None:
    """Call this last in the change's transaction."""
    _write(CHANGES, change, "nothing was changed")


def entries_since(moment: datetime) -> Iterator[LedgerEntry]:
    """The deletions recorded since that time, oldest first."""
    return _read(DELETIONS, LedgerEntry, moment)


def changes_since(moment: datetime) -> Iterator[LedgerChange]:
    """The reversible changes recorded since that time, oldest first."""
    return _read(CHANGES, LedgerChange, moment)


def binding(records: Iterable[LedgerRecord]) -> Iterator[LedgerRecord]:
    """The records that a restore must be able to read: all but grants, whose loss only reduces access."""
    return (one for one in records if not (isinstance(one, LedgerChange) and one.changed == Changed.GRANTED))


def _write(folder: str, written: LedgerRecord, outcome: str) -> None:
    name = f"{folder}/{written.at.astimezone(UTC):{STAMP}}-{written.id}.json"
    try:
        save_durably(default_storage, name, ContentFile(written.model_dump_json().encode()))
    except storage_errors() as error:
        logger.exception("The deletion ledger could not be written")
        raise Outage(f"The deletion ledger cannot be written ({type(error).__name__}); {outcome}") from error


def _read(folder: str, shape: type[Recorded], since: datetime) -> Iterator[Recorded]:
    for name in names_in(default_storage, folder):
        if name >= f"{since.astimezone(UTC):{STAMP}}" and name.endswith(".json"):
            with default_storage.open(f"{folder}/{name}") as file:
                content = file.read()
            # An empty file is a write that a crash cut short, before its transaction committed.
            if content:
                try:
                    yield shape.model_validate_json(content)
                except ValidationError:
                    raise Invalid("ledger", f"the entry {folder}/{name} is damaged") from None


def mark_backup(backup_id: uuid.UUID) -> None:
    save_durably(default_storage, f"{BACKUPS}/{backup_id}", ContentFile(timezone.now().isoformat().encode()))


def knows_backup(storage: Storage, backup_id: uuid.UUID) -> bool:
    return storage.exists(f"{BACKUPS}/{backup_id}")


def adopt(other: Storage) -> None:
    """Copy the records that another ledger has and ours lacks. Backup marks come last: they imply a complete copy."""
    for folder in (DELETIONS, CHANGES, BACKUPS):
        for name in sorted(set(names_in(other, folder)) - set(names_in(default_storage, folder))):
            with other.open(f"{folder}/{name}") as file:
                save_durably(default_storage, f"{folder}/{name}", ContentFile(file.read()))
