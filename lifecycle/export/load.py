"""Loading an export: one transaction, so a file that turns out to be damaged leaves nothing behind."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO

import psycopg
from django.db import IntegrityError, connection, transaction
from django.db.models import F
from django.utils import timezone

from lifecycle.export import shapes
from lifecycle.export.checks import check_loaded
from lifecycle.export.ids import Ids
from lifecycle.export.read import ExportFile
from lifecycle.export.resume import resume_forming
from lifecycle.export.write import BATCH_SIZE, OBSERVATIONS_A_BATCH
from memories.errors import Invalid
from memories.families import locked
from memories.inputs import Identifier, Input, parse
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import (
    Candidate,
    Derivation,
    Evidence,
    Family,
    Lane,
    Observation,
    Project,
    Review,
    Revision,
    Subject,
    Transition,
)
from memories.observe import hold_subject
from retrieval.models import MemoryUse


class Target(Input):
    subject: Identifier


@dataclass(frozen=True)
class Loaded:
    """How many were stored, and how many of both were skipped as held already or deleted since."""

    subject: str
    observations: int
    memories: int
    skipped: int


def load_export(project: Project, file: IO[bytes], subject_name: str | None = None, dry_run: bool = False) -> Loaded:
    """Store what the subject lacks, from a seekable file. A job then indexes it. A dry run checks all of it."""
    export = ExportFile(file)
    name = parse(Target, {"subject": subject_name or export.subject.name}).subject
    try:
        with transaction.atomic():
            with locked(hold_subject(project, name)) as subject:
                loaded = _load(subject, export)
                connection.check_constraints()
                check_loaded(subject)
            transaction.set_rollback(dry_run)
    except IntegrityError as error:
        raise Invalid("file", _contradiction(error)) from None
    return loaded


def _load(subject: Subject, export: ExportFile) -> Loaded:
    """A row is new where its owner is, so each comes before its owner. Foreign keys are checked at the end."""
    empty = not subject.observations.exists()
    for candidates in export.rows(shapes.CandidateRow, BATCH_SIZE):
        _store_candidates(subject, candidates, with_unowned=empty)
    for transitions in export.rows(shapes.TransitionRow, BATCH_SIZE):
        _store_transitions(subject, transitions)
    for reviews in export.rows(shapes.ReviewRow, BATCH_SIZE):
        _store_reviews(subject, reviews)

    read = memories = observations = 0
    for memory_rows in export.rows(shapes.MemoryRow, BATCH_SIZE):
        read, memories = read + len(memory_rows), memories + _store_memories(subject, memory_rows)
    for rows in export.rows(shapes.ObservationRow, OBSERVATIONS_A_BATCH):
        read, observations = read + len(rows), observations + _store_observations(subject, rows)

    if memories:
        Subject.objects.filter(pk=subject.pk).update(
            facts_version=F("facts_version") + 1,
            history_tokens=max(subject.history_tokens, export.subject.history_tokens),
            changed_at=timezone.now(),
        )
        enqueue(JobName.INDEX, Lane.BULK, subject, once=True)
    return Loaded(subject.name, observations, memories, skipped=read - observations - memories)


def _store_candidates(subject: Subject, rows: list[shapes.CandidateRow], *, with_unowned: bool) -> None:
    ids = Ids(subject, rows)
    Candidate.objects.bulk_create(
        Candidate(**ids.fields(row))
        for row in rows
        if (not ids.known(owner) if (owner := row.observation_id or row.family_id) else with_unowned)
        and not ids.deleted(row.family_id)
    )


def _store_transitions(subject: Subject, rows: list[shapes.TransitionRow]) -> None:
    ids = Ids(subject, rows)
    new = [Transition(**ids.fields(row)) for row in rows if not ids.known(row.memory_id)]
    # One whose memory is gone, such as a withdrawn summary, has no owner to tell a second load by.
    same_memory = subject.transitions.filter(memory_id__in=[row.memory_id for row in new])
    held = set(same_memory.values_list("memory_id", "created_at"))
    Transition.objects.bulk_create(row for row in new if (row.memory_id, row.created_at) not in held)


def _store_reviews(subject: Subject, rows: list[shapes.ReviewRow]) -> None:
    ids = Ids(subject, rows)
    # Between two memories that are held already, a missing review was removed on purpose.
    Review.objects.bulk_create(
        Review(**ids.fields(row))
        for row in rows
        if not (ids.known(row.id) or ids.deleted(row.existing_id) or ids.deleted(row.rival_id))
        and not (ids.known(row.existing_id) and ids.known(row.rival_id))
    )


def _store_memories(subject: Subject, rows: list[shapes.MemoryRow]) -> int:
    ids = Ids(subject, rows)
    new = {ids.stored(row.id): row for row in rows if not ids.known(row.id)}
    _refuse_blocked(subject, (row.speaker for row in new.values()))
    revisions = [(pk, revision) for pk, row in new.items() for revision in row.revisions]
    Family.objects.bulk_create(Family(**ids.fields(row)) for row in new.values())
    Revision.objects.bulk_create(Revision(**ids.fields(row), family_id=pk) for pk, row in revisions)
    Evidence.objects.bulk_create(
        Evidence(**ids.fields(row), revision_id=ids.stored(revision.id))
        for _, revision in revisions
        for row in revision.evidence
    )
    Derivation.objects.bulk_create(
        Derivation(subject=subject, derived_id=pk, source_id=ids.stored(source))
        for pk, row in new.items()
        for source in row.sources
    )
    MemoryUse.objects.bulk_create(MemoryUse(**ids.fields(row.use), memory_id=pk) for pk, row in new.items() if row.use)
    return len(new)


def _store_observations(subject: Subject, rows: list[shapes.ObservationRow]) -> int:
    ids = Ids(subject, rows)
    new = [row for row in rows if not ids.known(row.id)]
    _refuse_blocked(subject, (part.speaker for row in new for part in row.content))
    keyed = Observation.objects.filter(project=subject.project_id).exclude(idempotency_hash="")
    taken = keyed.filter(idempotency_hash__in=[row.idempotency_hash for row in new])
    taken_keys = set(taken.values_list("idempotency_hash", flat=True))
    observations = []
    for row in new:
        observation = Observation(**ids.fields(row), project_id=subject.project_id)
        observation.content = [part.model_dump(mode="json", exclude_unset=True) for part in row.content]
        if row.idempotency_hash in taken_keys:
            observation.idempotency_hash = ""
        observations.append(observation)
    for observation in Observation.objects.bulk_create(observations):
        resume_forming(observation)
    return len(new)


def _refuse_blocked(subject: Subject, speakers: Iterable[str]) -> None:
    if named := set(speakers) - {""}:
        hold_subject(subject.project, subject.name, named)


def _contradiction(error: IntegrityError) -> str:
    """PostgreSQL's own message may quote the row."""
    cause = error.__cause__
    assert isinstance(cause, psycopg.Error)
    if isinstance(cause, psycopg.errors.ForeignKeyViolation):
        return f"a row for {cause.diag.table_name} refers to something that the file lacks, or that was deleted here"
    return f"its rows for {cause.diag.table_name} break the rule {cause.diag.constraint_name}"
