"""The record of deletions that outlives the database, so that a restore can repeat them. It names nobody."""

import hashlib
import hmac
import logging
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from enum import StrEnum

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
# Each backup leaves a mark, by which a restore knows that this is the ledger that went on from that backup.
BACKUPS = "ledger/backups"
STAMP = "%Y%m%dT%H%M%S%fZ"


class Deleted(StrEnum):
    MEMORY = "memory"
    OBSERVATION = "observation"
    SPEAKER = "speaker"
    SUBJECT = "subject"


def seal(*identity: object) -> str:
    return _sealed_with(settings.LEDGER_KEY, "/".join(map(str, identity)))


def key_check() -> str:
    return key_check_of(settings.LEDGER_KEY)


def key_check_of(key: str) -> str:
    """Tells one ledger key from another."""
    return _sealed_with(key, "key")


def _sealed_with(key: str, message: str) -> str:
    return hmac.new(key.encode(), message.encode(), hashlib.sha256).hexdigest()


def seal_project(project: Project) -> str:
    # After a restore its number may be given out again; the time tells the two apart.
    return seal("project", project.pk, project.created_at.astimezone(UTC).isoformat())


class Entry(BaseModel, frozen=True):
    """One accepted deletion."""

    id: uuid.UUID = Field(default_factory=uuid.uuid4)
    at: AwareDatetime = Field(default_factory=timezone.now)
    key: str = Field(default_factory=key_check)
    deleted: Deleted
    project: str
    # The sealed ids of memories or of an observation, or the fingerprint of a subject or speaker.
    targets: list[str]
    # Where a memory's words stood (sealed observation, part, start, end): a backup may hold them not yet formed.
    spans: list[tuple[str, int, int, int]] = []
    of_fact: bool = False
    block: bool = False
    received_at: AwareDatetime | None = None


def record(entry: Entry) -> None:
    """Call this last in the deletion's transaction: then no deletion is committed that the ledger lacks."""
    try:
        save_durably(
            default_storage,
            f"{DELETIONS}/{entry.at.astimezone(UTC):{STAMP}}-{entry.id}.json",
            ContentFile(entry.model_dump_json().encode()),
        )
    except storage_errors() as error:
        logger.exception("The deletion ledger could not be written")
        raise Outage(f"The deletion ledger cannot be written ({type(error).__name__}); nothing was deleted") from error


def entries_since(moment: datetime) -> Iterator[Entry]:
    """Oldest first."""
    for name in names_in(default_storage, DELETIONS):
        if name >= f"{moment.astimezone(UTC):{STAMP}}" and name.endswith(".json"):
            with default_storage.open(f"{DELETIONS}/{name}") as file:
                content = file.read()
            # An empty file is a write that a crash cut short, before its deletion was accepted.
            if content:
                try:
                    yield Entry.model_validate_json(content)
                except ValidationError:
                    raise Invalid("ledger", f"the entry {DELETIONS}/{name} is damaged") from None


def mark_backup(backup_id: uuid.UUID) -> None:
    save_durably(default_storage, f"{BACKUPS}/{backup_id}", ContentFile(timezone.now().isoformat().encode()))


def knows_backup(storage: Storage, backup_id: uuid.UUID) -> bool:
    return storage.exists(f"{BACKUPS}/{backup_id}")


def adopt(other: Storage) -> None:
    """Copy what another ledger has and ours lacks. The marks come last, since they vouch for the entries."""
    for folder in (DELETIONS, BACKUPS):
        for name in sorted(set(names_in(other, folder)) - set(names_in(default_storage, folder))):
            with other.open(f"{folder}/{name}") as file:
                save_durably(default_storage, f"{folder}/{name}", ContentFile(file.read()))
