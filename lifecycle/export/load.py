"""Loading an export: one transaction, so a file that turns out to be damaged leaves nothing behind."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import IO
from uuid import UUID

import psycopg
from django.apps import apps
from django.db import IntegrityError, connection, transaction
from django.db.models import F
from django.utils import timezone

from lifecycle.export import shapes
from lifecycle.export.checks import check_loaded
from lifecycle.export.exclusions import Exclusions
from lifecycle.export.ids import Ids
from lifecycle.export.read import ExportFile
from lifecycle.export.resume import resume_forming
from lifecycle.export.revival import aliases_for_deleted, deleted_among
from lifecycle.export.write import BATCH_SIZE, OBSERVATION_BATCH_SIZE
from lifecycle.privacy.tombstones import read_ledger
from memories.changes.record import record_changes
from memories.errors import Invalid
from memories.history.families import locked
from memories.history.tool_facts import withdraw_tool_facts
from memories.ingest.observe import hold_subject
from memories.inputs import Identifier, Input, parse
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.knowledge.entities import refresh
from memories.models import (
    Candidate,
    ChangeType,
    Derivation,
    Entity,
    Evidence,
    Family,
    IdempotencyKey,
    Mention,
    Observation,
    Project,
    QueueName,
    Review,
    Revision,
    Subject,
    Transition,
)
from retrieval.models import MemoryUse


class Target(Input):
    subject: Identifier


@dataclass(frozen=True)
class Loaded:
    """Counts of the stored observations and memories, and of the rows skipped as known or deleted."""

    subject: str
    observations: int
    memories: int
    skipped: int
    # Those of the skipped that were erased or deleted before.
    erased: int = field(default=0, compare=False)


def load_export(
    project: Project,
    file: IO[bytes],
    subject_name: str | None = None,
    dry_run: bool = False,
    *,
    include_erased: bool = False,
) -> Loaded:
    """Store what the subject lacks, from a seekable file. A job then indexes it. A dry run checks all of it."""
    export = ExportFile(file)
    name = parse(Target, {"subject": subject_name or export.subject.name}).subject
    read_ledger()
    try:
        with transaction.atomic():
            with locked(hold_subject(project, name)) as subject:
                loaded = _Load(subject, export, include_erased).run()
                connection.check_constraints()
                check_loaded(subject)
            # Where all of it was erased, not even the subject's name comes back.
            transaction.set_rollback(dry_run or (loaded.erased > 0 and not (loaded.observations or loaded.memories)))
    except IntegrityError as error:
        raise Invalid("file", _describe_violation(error)) from None
    return loaded


class _Load:
    def __init__(self, subject: Subject, export: ExportFile, include_erased: bool) -> None:
        self.subject, self.export = subject, export
        self.aliases = aliases_for_deleted(subject, export) if include_erased else {}
        self.exclusions = None if include_erased else Exclusions(subject, export.subject.name)
        self.read = self.erased = self.observations = self.memories = 0
        # The observations on which the new memories rest.
        self.cited: set[UUID] = set()

    def run(self) -> Loaded:
        if self._all_erased():
            count = sum(map(len, self._observation_rows())) + sum(
                map(len, self.export.rows(shapes.MemoryRow, BATCH_SIZE))
            )
            return Loaded(self.subject.name, 0, 0, skipped=count, erased=count)
        self._store()
        if self.exclusions:
            connection.check_constraints()
            observations, memories = self.exclusions.apply()
            self.observations, self.memories = self.observations - observations, self.memories - memories
            self.erased += observations + memories

        if self.memories or self.observations:
            withdraw_tool_facts(apps, self.subject.pk)
        if self.memories:
            refresh(self.subject.entities.values_list("pk", flat=True))
            Subject.objects.filter(pk=self.subject.pk).update(
                facts_version=F("facts_version") + 1,
                history_tokens=max(self.subject.history_tokens, self.export.subject.history_tokens),
                changed_at=timezone.now(),
            )
            enqueue(JobName.INDEX, QueueName.BULK, self.subject, once=True)
        skipped = self.read - self.observations - self.memories
        return Loaded(self.subject.name, self.observations, self.memories, skipped, self.erased)

    def _all_erased(self) -> bool:
        """Whether an erasure of the subject covers the whole file, so that nothing needs to be written."""
        if not (self.exclusions and self.exclusions.subject_erased_at):
            return False
        for rows in self._observation_rows():
            ids = self._ids(rows)
            if any(ids.known(row.id) or not self.exclusions.erased_with_subject(row) for row in rows):
                return False
            _refuse_blocked(self.subject, (part.speaker for row in rows for part in row.content))
        return True

    def _store(self) -> None:
        """Store dependent rows first: they count as new only while their owner is absent. Foreign keys are deferred."""
        subject, export = self.subject, self.export
        empty = not subject.observations.exists()
        for candidates in export.rows(shapes.CandidateRow, BATCH_SIZE):
            _store_candidates(candidates, self._ids(candidates), with_unowned=empty)
        for transitions in export.rows(shapes.TransitionRow, BATCH_SIZE):
            _store_transitions(subject, transitions, self._ids(transitions))
        for reviews in export.rows(shapes.ReviewRow, BATCH_SIZE):
            _store_reviews(reviews, self._ids(reviews))
        for memories in export.rows(shapes.MemoryRow, BATCH_SIZE):
            self._add_memories(memories, self._ids(memories))
        for observations in self._observation_rows():
            self._add_observations(observations, self._ids(observations))

    def _add_memories(self, rows: list[shapes.MemoryRow], ids: Ids) -> None:
        new = {ids.stored(row.id): row for row in rows if not ids.known(row.id)}
        self.read, self.memories = self.read + len(rows), self.memories + len(new)
        _store_memories(self.subject, new, ids)
        if self.exclusions:
            self.erased += sum(ids.deleted(row.id) for row in rows)
            self.exclusions.note_memories(new)
            revisions = (revision for row in new.values() for revision in row.revisions)
            self.cited.update(cited.observation_id for revision in revisions for cited in revision.evidence)

    def _add_observations(self, rows: list[shapes.ObservationRow], ids: Ids) -> None:
        # A deleted one on which a new memory rests is stored, so that deleting it again takes the memory along.
        again = {ids.stored(row.id) for row in rows if ids.deleted(row.id) and row.id in self.cited}
        new = {ids.stored(row.id): row for row in rows if not ids.known(row.id) or ids.stored(row.id) in again}
        self.read, self.observations = self.read + len(rows), self.observations + len(new)
        self.erased += len(deleted_among(self.subject, rows, ids)) - len(again)
        _store_observations(self.subject, list(new.values()), ids)
        if self.exclusions:
            self.exclusions.note_observations(new, again)
            cited = {ids.stored(row.id): row for row in rows if row.id in self.cited}
            self.exclusions.note_held({pk: row for pk, row in cited.items() if pk not in new})

    def _observation_rows(self) -> Iterator[list[shapes.ObservationRow]]:
        return self.export.rows(shapes.ObservationRow, OBSERVATION_BATCH_SIZE)

    def _ids(self, rows: Iterable[Input]) -> Ids:
        return Ids(self.subject, rows, self.aliases)


def _store_candidates(rows: list[shapes.CandidateRow], ids: Ids, *, with_unowned: bool) -> None:
    Candidate.objects.bulk_create(
        Candidate(**ids.fields(row))
        for row in rows
        if (not ids.known(owner) if (owner := row.observation_id or row.family_id) else with_unowned)
        and not ids.deleted(row.family_id)
    )


def _store_transitions(subject: Subject, rows: list[shapes.TransitionRow], ids: Ids) -> None:
    new = [Transition(**ids.fields(row)) for row in rows if not ids.known(row.memory_id)]
    # One whose memory is gone, such as a withdrawn summary, has no owner to tell a second load by.
    same_memory = subject.transitions.filter(memory_id__in=[row.memory_id for row in new])
    held = set(same_memory.values_list("memory_id", "created_at"))
    Transition.objects.bulk_create(row for row in new if (row.memory_id, row.created_at) not in held)


def _store_reviews(rows: list[shapes.ReviewRow], ids: Ids) -> None:
    # Between two memories that are held already, a missing review was removed on purpose.
    Review.objects.bulk_create(
        Review(**ids.fields(row))
        for row in rows
        if not (ids.known(row.id) or ids.deleted(row.existing_id) or ids.deleted(row.rival_id))
        and not (ids.known(row.existing_id) and ids.known(row.rival_id))
    )


def _store_memories(subject: Subject, new: Mapping[UUID, shapes.MemoryRow], ids: Ids) -> None:
    _refuse_blocked(subject, (row.speaker for row in new.values()))
    revisions = [(pk, revision) for pk, row in new.items() for revision in row.revisions]
    _store_entities(subject, new, ids)
    Family.objects.bulk_create(Family(**ids.fields(row)) for row in new.values())
    record_changes(ChangeType.FORMED, subject.pk, new)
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


def _store_entities(subject: Subject, new: Mapping[UUID, shapes.MemoryRow], ids: Ids) -> None:
    """Only their ids and mentions: the rest is derived once all the memories are stored."""
    mentions = [Mention(**ids.fields(one), family_id=pk) for pk, row in new.items() for one in row.mentions]
    entities = {ids.stored(row.entity_id) for row in new.values() if row.entity_id}
    entities.update(mention.entity_id for mention in mentions)
    Entity.objects.bulk_create((Entity(id=pk, subject=subject) for pk in entities), ignore_conflicts=True)
    Mention.objects.bulk_create(mentions)


def _store_observations(subject: Subject, new: list[shapes.ObservationRow], ids: Ids) -> None:
    _refuse_blocked(subject, (part.speaker for row in new for part in row.content))
    taken = IdempotencyKey.objects.among(subject.project_id, [row.idempotency_hash for row in new])
    taken_keys = set(taken.values_list("idempotency_hash", flat=True))
    observations = []
    for row in new:
        observation = Observation(**ids.fields(row), project_id=subject.project_id)
        observation.content = [part.model_dump(mode="json", exclude_unset=True) for part in row.content]
        if row.idempotency_hash in taken_keys:
            observation.idempotency_hash = ""
        observations.append(observation)
    IdempotencyKey.objects.take(observations)
    for observation in Observation.objects.bulk_create(observations):
        resume_forming(observation)


def _refuse_blocked(subject: Subject, speakers: Iterable[str]) -> None:
    if named := set(speakers) - {""}:
        hold_subject(subject.project, subject.name, named)


def _describe_violation(error: IntegrityError) -> str:
    """Describe the violated constraint without PostgreSQL's message, which may quote the row."""
    cause = error.__cause__
    assert isinstance(cause, psycopg.Error)
    # Citus passes on no field with these names. The message's first line quotes them, with a shard's number.
    names = re.findall(r'"(\w+?)(?:_\d{6,})?"', cause.diag.message_primary or "")
    if isinstance(cause, psycopg.errors.ForeignKeyViolation):
        table = cause.diag.table_name or names[0]
        return f"a row for {table} refers to something that the file lacks, or that was deleted here"
    return f"its rows break the rule {cause.diag.constraint_name or ' '.join(names[-1:])}"
