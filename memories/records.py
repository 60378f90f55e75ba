"""Memories as callers see them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import prefetch_related_objects
from django.utils import timezone
from pydantic import JsonValue

from memories.models import Evidence, Family, Revision
from memories.models.observation import at_offset
from memories.settle import periods_of
from memories.vocabulary import Decision, Kind, Role, Status


@dataclass(frozen=True)
class EvidenceRecord:
    observation_id: UUID
    message_id: str | None
    quote: str
    observed_at: datetime


@dataclass(frozen=True)
class MemoryRecord:
    id: UUID
    subject: str
    revision: int
    kind: Kind
    type: str | None
    key: str | None
    text: str
    status: Status
    outdated: bool
    pinned: bool
    derived: bool
    speaker: str
    session: str | None
    scope: dict[str, str]
    metadata: dict[str, JsonValue]
    confidence: float
    valid_from: datetime
    valid_until: datetime | None
    keywords: list[str]
    sentiment: float
    created_at: datetime
    updated_at: datetime
    evidence: list[EvidenceRecord]


@dataclass(frozen=True)
class RevisionRecord:
    """A revision with the interval in which it holds. A retracted one never held, and shows what it asserted."""

    revision: int
    text: str
    decision: Decision
    actor: str
    reason: str
    corrects: int | None
    current: bool
    retracted: bool
    valid_from: datetime
    valid_until: datetime | None
    recorded_at: datetime
    evidence: list[EvidenceRecord]


def load_records(families: Iterable[Family]) -> list[MemoryRecord]:
    """Each family at its current revision, in a fixed number of queries."""
    rows = list(families)
    prefetch_related_objects(rows, "subject", "current_revision")
    evidence = evidence_by_revision([family.current_revision_id for family in rows])
    now = timezone.now()
    return [to_record(family, family.current_revision, evidence[family.current_revision_id], now) for family in rows]


def load_record(family: Family) -> MemoryRecord:
    return load_records([family])[0]


def load_revisions(family: Family) -> list[RevisionRecord]:
    """Oldest first."""
    revisions = list(family.revisions.order_by("number"))
    periods = {period.revision.pk: period for period in periods_of(family, family.subject.project.policy)}
    evidence = evidence_by_revision([revision.pk for revision in revisions])
    records = []
    for revision in revisions:
        period = periods.get(revision.pk)
        start, end = (period.start, period.end) if period else (revision.valid_from, revision.valid_until)
        records.append(
            RevisionRecord(
                revision=revision.number,
                text=revision.text,
                decision=Decision(revision.decision),
                actor=revision.actor,
                reason=revision.reason,
                corrects=revision.corrects,
                current=revision.pk == family.current_revision_id,
                retracted=period is None,
                valid_from=at_offset(start, revision.utc_offset),
                valid_until=end and at_offset(end, revision.utc_offset),
                recorded_at=revision.recorded_at,
                evidence=evidence[revision.pk],
            )
        )
    return records


def evidence_by_revision(revision_ids: Sequence[UUID]) -> defaultdict[UUID, list[EvidenceRecord]]:
    rows = Evidence.objects.filter(revision__in=revision_ids).order_by("observed_at", "part", "start", "id")
    fields = ("revision_id", "observation_id", "message_id", "quote", "observed_at", "observation__utc_offset")
    evidence = defaultdict(list)
    for revision_id, observation_id, message_id, quote, observed_at, offset in rows.values_list(*fields):
        evidence[revision_id].append(
            EvidenceRecord(observation_id, message_id or None, quote, at_offset(observed_at, offset))
        )
    return evidence


def speaker_name(speaker: str, role: str, subject_name: str) -> str:
    return speaker or (role if role in (Role.ASSISTANT, Role.TOOL) else subject_name)


def to_record(family: Family, revision: Revision, evidence: list[EvidenceRecord], at: datetime) -> MemoryRecord:
    return MemoryRecord(
        id=family.pk,
        subject=family.subject.name,
        revision=revision.number,
        kind=Kind(family.kind),
        type=family.type or None,
        key=family.key or None,
        text=revision.text,
        status=family.status_at(at),
        outdated=family.outdated_at is not None and family.outdated_at <= at,
        pinned=family.pinned,
        derived=family.derived,
        speaker=speaker_name(family.speaker, family.role, family.subject.name),
        session=family.session or None,
        scope=family.scope,
        metadata=family.metadata,
        confidence=family.confidence,
        valid_from=at_offset(family.valid_from, revision.utc_offset),
        valid_until=family.valid_until and at_offset(family.valid_until, revision.utc_offset),
        keywords=revision.keywords,
        sentiment=revision.sentiment,
        created_at=family.created_at,
        updated_at=family.updated_at,
        evidence=evidence,
    )
