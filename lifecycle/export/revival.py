"""Support for `--include-erased`: loading rows that were deleted from the subject."""

from collections.abc import Sequence
from uuid import UUID, uuid5

from lifecycle.export.ids import Ids
from lifecycle.export.read import ExportFile
from lifecycle.export.shapes import MemoryRow, ObservationRow
from lifecycle.export.write import BATCH_SIZE, OBSERVATION_BATCH_SIZE
from lifecycle.privacy.tombstones import lost_words
from memories.models import Subject
from memories.vocabulary import Kind


def aliases_for_deleted(subject: Subject, export: ExportFile) -> dict[UUID, UUID]:
    """New ids for the file's deleted rows. Under the old ones, a restore would delete them again."""
    aliases: dict[UUID, UUID] = {}
    # A session has one summary, and one that was made again stays.
    summarised = set(subject.families.filter(kind=Kind.SUMMARY).values_list("session", flat=True))
    for batches in (export.rows(ObservationRow, OBSERVATION_BATCH_SIZE), export.rows(MemoryRow, BATCH_SIZE)):
        for batch in batches:
            rows: Sequence[ObservationRow | MemoryRow] = [
                row
                for row in batch
                if not (isinstance(row, MemoryRow) and row.kind == Kind.SUMMARY and row.session in summarised)
            ]
            # One that was loaded again may have been deleted again.
            while rows := deleted_among(subject, rows, Ids(subject, rows, aliases)):
                aliases |= {row.id: uuid5(aliases.get(row.id, row.id), "again") for row in rows}
    return aliases


def deleted_among(
    subject: Subject, rows: Sequence[ObservationRow | MemoryRow], ids: Ids
) -> list[ObservationRow | MemoryRow]:
    """The rows that were deleted from the subject, and the observations that it holds in redacted form."""
    given = {ids.stored(row.id): row for row in rows if isinstance(row, ObservationRow) and ids.known(row.id)}
    blanked = {
        given[pk].id
        for pk, content in subject.observations.filter(pk__in=given).values_list("pk", "content")
        if lost_words([part["text"] for part in content], [part.text for part in given[pk].content])
    }
    return [row for row in rows if ids.deleted(row.id) or row.id in blanked]
