"""Storing a file's entries, a small batch at a time. The command and the upload's job both go through here."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from uuid import UUID

from django.db import transaction

from lifecycle.export.load import load_export
from lifecycle.privacy.erasure.request import erased_since
from lifecycle.privacy.tombstones import read_ledger
from memories.errors import Blocked, Conflict, Refusal
from memories.fingerprints import keyed_hash, keyed_session
from memories.ingest.observe import observe
from memories.inputs import Identifier, Input
from memories.models import IdempotencyKey, ObservationStatus, QueueName, Subject
from memories.vocabulary import Origin
from memoryhub.integrations.imports.entries import ImportEntry, Problem, problem
from memoryhub.integrations.imports.formats import read_record
from memoryhub.integrations.imports.sorting import EntryStatus, questions_of, sort_entries, speakers_of
from memoryhub.integrations.imports.source import ImportFile
from memoryhub.integrations.models import Import, ImportedObservation

BATCH_SIZE = 50
KEPT_PROBLEMS = 100
NOTHING_IMPORTED = "Nothing in the file could be imported."


class ImportOptions(Input):
    project: Identifier
    subject: Identifier | None


@dataclass(frozen=True)
class Batch:
    """Some entries of one record, and the import's position once they are stored."""

    items: list[ImportEntry | Problem]
    # Of the whole record, since an answer and its question may lie in two batches.
    questions: Mapping[str, ImportEntry]
    records: int
    offset: int
    # The share of the file's size that is dealt with.
    bytes_read: int


def batches(run: Import, source: ImportFile, subject: str | None) -> Iterator[Batch]:
    """Yield the file's entries in batches, starting where the run stopped."""
    if not (run.records or run.offset):
        read_ledger()
        run.total_records = source.count_records()
    offset, start = run.offset, 0
    for done, record in enumerate(source.records()):
        # The reader runs ahead by a block or two, which in a small file is all of it.
        stop = source.size * (done + 1) // run.total_records if run.total_records else record.bytes_read
        items = read_record(record, subject) if done >= run.records else None
        if items is not None:
            questions = questions_of(item for item in items if isinstance(item, ImportEntry))
            while (end := offset + BATCH_SIZE) < len(items):
                yield Batch(items[offset:end], questions, done, end, start + (stop - start) * end // len(items))
                offset = end
            yield Batch(items[offset:], questions, done + 1, 0, stop)
            offset = 0
        start = stop


@transaction.atomic
def store(run: Import, batch: Batch, *, include_erased: bool = False) -> list[Problem]:
    """Store what is new and count it on the run, which the caller saves. Returns what could not be stored."""
    entries = [item for item in batch.items if isinstance(item, ImportEntry)]
    problems = [item for item in batch.items if isinstance(item, Problem)]

    for entry, status in zip(entries, sort_entries(run.project, entries, batch.questions), strict=True):
        if status == EntryStatus.HELD:
            run.known += 1
        elif status == EntryStatus.ERASED and not include_erased:
            run.erased, run.skipped = run.erased + 1, run.skipped + 1
        else:
            try:
                if not run.dry_run:
                    _observe(run, entry, again=status == EntryStatus.ERASED)
                run.stored += 1
            except Conflict:
                run.known += 1  # Another import of the same conversation got there first.
            except Refusal as refusal:
                problems.append(problem(entry.position, refusal))

    run.records, run.offset, run.bytes_read = batch.records, batch.offset, batch.bytes_read
    run.skipped += len(problems)
    run.problems = [*run.problems, *map(asdict, problems)][:KEPT_PROBLEMS]
    return problems


@transaction.atomic
def store_own_export(run: Import, source: ImportFile, subject: str | None, *, include_erased: bool = False) -> None:
    with source.binary() as file:
        loaded = load_export(run.project, file, subject, run.dry_run, include_erased=include_erased)
    _refuse_if_erased(run, loaded.subject)
    run.records, run.bytes_read = 1, source.size
    run.stored, run.known = loaded.observations + loaded.memories, loaded.skipped - loaded.erased
    run.skipped = run.erased = loaded.erased
    if run.stored and not run.dry_run:
        run.subject = Subject.objects.named(run.project, loaded.subject)
        pending = run.subject.observations.filter(status=ObservationStatus.PENDING, jobs__queue=QueueName.BULK)
        _follow(run, pending.values_list("pk", flat=True))


@transaction.atomic
def _observe(run: Import, entry: ImportEntry, *, again: bool) -> None:
    if again:
        # A copy that has lost words hands its key over to the whole one.
        IdempotencyKey.objects.among(run.project, [keyed_hash(entry.key)]).release()
    given = entry.given.model_copy(update={"session": entry.given.session and keyed_session(entry.given.session)})
    stored = observe(run.project, given, idempotency_key=entry.key, origin=Origin.IMPORT, include_erased=again)
    _refuse_if_erased(run, given.subject, speakers_of(entry))
    # One that was deleted meanwhile comes back as a stub.
    _follow(run, [] if stored._state.adding else [stored.pk])


def _follow(run: Import, observation_ids: Iterable[UUID]) -> None:
    """Link an upload to the observations that are still to be formed. The command's run is never saved."""
    if not run._state.adding:
        links = (ImportedObservation(run=run, observation_id=pk) for pk in observation_ids)
        ImportedObservation.objects.bulk_create(links, BATCH_SIZE, ignore_conflicts=True)


def _refuse_if_erased(run: Import, subject: str, speakers: Collection[str] = ()) -> None:
    """Refuse data erased since the import began. Call this after the write, whose lock holds off new erasures."""
    if erased_since(run.project, subject, run.created_at, speakers):
        raise Blocked("subject: it was erased after this import began")
