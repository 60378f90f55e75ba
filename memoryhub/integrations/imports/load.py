"""Storing a file's entries, a small batch at a time. The command and the upload's job both go through here."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice

from django.db import transaction

from lifecycle.erasure import erased_since
from lifecycle.export import load_export
from memories.errors import Blocked, Conflict, Refusal
from memories.inputs import Identifier, Input
from memories.models import Observation
from memories.observe import key_hash, observe
from memories.vocabulary import Origin
from memoryhub.integrations.imports.entries import Entry, Problem, problem
from memoryhub.integrations.imports.formats import read_record
from memoryhub.integrations.imports.source import Source
from memoryhub.integrations.models import Import

BATCH_SIZE = 50
KEPT_PROBLEMS = 100


class ImportOptions(Input):
    project: Identifier
    subject: Identifier | None


@dataclass(frozen=True)
class Batch:
    """Some of one record, and where the import stands once it is stored."""

    items: list[Entry | Problem]
    records: int
    offset: int
    bytes_read: int


def batches(run: Import, source: Source, subject: str | None) -> Iterator[Batch]:
    """From where the run stopped."""
    offset = run.offset
    for done, record in islice(enumerate(source.records()), run.records, None):
        items = read_record(record, subject)
        while (end := offset + BATCH_SIZE) < len(items):
            yield Batch(items[offset:end], done, end, record.bytes_read)
            offset = end
        yield Batch(items[offset:], done + 1, 0, record.bytes_read)
        offset = 0


@transaction.atomic
def store(run: Import, batch: Batch) -> list[Problem]:
    """Store what is new and count it on the run, which the caller saves. Returns what was left out."""
    entries = [item for item in batch.items if isinstance(item, Entry)]
    problems = [item for item in batch.items if isinstance(item, Problem)]
    held = Observation.objects.filter(project=run.project, subject__erasing=False).exclude(idempotency_hash="")
    held = held.filter(idempotency_hash__in=[key_hash(entry.key) for entry in entries])
    known = set(held.values_list("idempotency_hash", flat=True))

    for entry in entries:
        if key_hash(entry.key) in known:
            run.known += 1
            continue
        try:
            if not run.dry_run:
                _observe(run, entry)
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
def store_own_export(run: Import, source: Source, subject: str | None) -> None:
    with source.binary() as file:
        loaded = load_export(run.project, file, subject, run.dry_run)
    _refuse_if_erased(run, loaded.subject)
    run.records, run.bytes_read = 1, source.size
    run.stored, run.known = loaded.observations + loaded.memories, loaded.skipped


@transaction.atomic
def _observe(run: Import, entry: Entry) -> None:
    observe(run.project, entry.given, idempotency_key=entry.key, origin=Origin.IMPORT)
    _refuse_if_erased(run, entry.given.subject)


def _refuse_if_erased(run: Import, subject: str) -> None:
    """Asked after the write, which holds off erasures until the commit, so that none can come between the two."""
    if erased_since(run.project, subject, run.created_at):
        raise Blocked("subject: it was erased after this import began")
