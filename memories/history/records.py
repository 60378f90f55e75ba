"""The read-only records in which memories are returned to callers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from uuid import UUID

from django.db.models import F, Prefetch, Window, prefetch_related_objects
from django.db.models.functions import Left, RowNumber
from django.utils import timezone
from pydantic import JsonValue

from memories.database.scope import common_scope, subject_scope
from memories.history.state import periods_of
from memories.knowledge.attributes import EntityRef
from memories.models import Evidence, Family, Revision
from memories.models.observation import at_offset
from memories.vocabulary import Decision, Kind, Role, Status

# Limits on each memory in a recall or a list. A memory that is fetched alone is not truncated.
MAX_SHOWN_CHARS = 8000
MAX_SHOWN_EVIDENCE = 50
# One extra character shows whether the text was truncated.
CHARS_READ = MAX_SHOWN_CHARS + 1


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
    topic: str | None
    # None for the speaker.
    about: EntityRef | None
    text: str
    value: str | None
    question: str | None
    # The text says that an earlier fact is over.
    ends: bool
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
    # The role of the message that an episode comes from.
    role: Role | None = field(default=None, kw_only=True)
    # Its text, a quote or the list of its evidence was cut short.
    truncated: bool = field(default=False, kw_only=True)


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
    """Each family at its current revision, of bounded size, in a fixed number of queries."""
    rows = list(families)
    beginnings = Revision.objects.defer("text").annotate(beginning=Left("text", CHARS_READ))
    with common_scope(family.subject_id for family in rows):
        prefetch_related_objects(rows, "subject", "entity", Prefetch("current_revision", beginnings))
        evidence = evidence_by_revision([family.current_revision_id for family in rows], whole=False)
    now = timezone.now()
    return [to_record(family, family.current_revision, evidence[family.current_revision_id], now) for family in rows]


def load_record(family: Family) -> MemoryRecord:
    """One memory, with its whole text and all its evidence."""
    with subject_scope(family.subject_id):
        revision = family.current_revision
        evidence = evidence_by_revision([revision.pk])[revision.pk]
        return _record(family, revision, revision.text, evidence, timezone.now())


def load_revisions(family: Family) -> list[RevisionRecord]:
    """The family's revisions, oldest first."""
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


def evidence_by_revision(
    revision_ids: Sequence[UUID], *, whole: bool = True
) -> defaultdict[UUID, list[EvidenceRecord]]:
    """Each revision's evidence, oldest first. Unless `whole`, it reads only as much as `to_record` needs."""
    order = ("observed_at", "part", "start", "id")
    rows = Evidence.objects.filter(revision__in=revision_ids).order_by(*order)
    if not whole:
        place = Window(RowNumber(), partition_by="revision", order_by=[F(name).desc() for name in order])
        numbered = rows.order_by().annotate(place=place).filter(place__lte=MAX_SHOWN_EVIDENCE + 1)
        rows = rows.filter(pk__in=numbered.values("pk"))
    quoted = F("quote") if whole else Left("quote", CHARS_READ)
    fields = ("revision_id", "observation_id", "message_id", quoted, "observed_at", "observation__utc_offset")
    evidence = defaultdict(list)
    for revision_id, observation_id, message_id, quote, observed_at, offset in rows.values_list(*fields):
        evidence[revision_id].append(
            EvidenceRecord(observation_id, message_id or None, quote, at_offset(observed_at, offset))
        )
    return evidence


def speaker_name(speaker: str, role: str, subject_name: str) -> str:
    return speaker or (role if role in (Role.ASSISTANT, Role.TOOL) else subject_name)


def shortened(text: str) -> str:
    return text if len(text) <= MAX_SHOWN_CHARS else text[: MAX_SHOWN_CHARS - 1] + "…"


def to_record(family: Family, revision: Revision, evidence: list[EvidenceRecord], at: datetime) -> MemoryRecord:
    """A record for a list or a recall: long texts are truncated, and only the latest evidence is kept."""
    read = getattr(revision, "beginning", None) or revision.text
    text = shortened(read)
    shown = [replace(piece, quote=shortened(piece.quote)) for piece in evidence[-MAX_SHOWN_EVIDENCE:]]
    record = _record(family, revision, text, shown, at)
    return record if (text, shown) == (read, evidence) else replace(record, truncated=True)


def _record(
    family: Family, revision: Revision, text: str, evidence: list[EvidenceRecord], at: datetime
) -> MemoryRecord:
    return MemoryRecord(
        id=family.pk,
        subject=family.subject.name,
        revision=revision.number,
        kind=Kind(family.kind),
        type=family.type or None,
        key=family.key or None,
        topic=family.topic or None,
        about=EntityRef(entity.pk, entity.name, entity.relation or None) if (entity := family.entity) else None,
        text=text,
        value=revision.value or None,
        question=None if family.question_hidden else revision.question or None,
        ends=revision.ends,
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
        role=Role(family.role) if family.role else None,
    )
