"""The chosen memories as records. PostgreSQL has the last word here on whether each may be shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS
from pydantic import BaseModel, TypeAdapter

from memories.language.terms import terms
from memories.models import Family, Revision, Subject
from memories.models.observation import at_offset
from memories.records import EvidenceRecord, to_record
from memories.search.scan import WITHHELD
from memories.statements import fetch
from retrieval.cache import RequestCache, pointer_key, revision_key
from retrieval.types import Recalled, Rival

EVIDENCE_SHOWN = 3
# The latest pieces, from which the best are chosen.
EVIDENCE_READ = 24

_FAMILY_COLUMNS = [field.attname for field in Family._meta.concrete_fields]
_LOAD = f"""
    SELECT wanted.place,
        CASE WHEN revision.id <> ALL(%(cached)b::uuid[]) THEN json_build_object(
            'id', revision.id, 'number', number, 'text', text, 'utc_offset', utc_offset, 'keywords', keywords,
            'sentiment', sentiment
        )::text END,
        (SELECT json_agg(json_build_array(
            observation_id, nullif(message_id, ''), quote, observed_at,
            (SELECT utc_offset FROM memories_observation WHERE id = observation_id)
        ))::text FROM (
            SELECT * FROM memories_evidence WHERE revision_id = revision.id
            ORDER BY observed_at DESC, id DESC LIMIT {EVIDENCE_READ}
        ) latest),
        CASE WHEN disputed THEN (
            SELECT json_agg(json_build_object(
                'id', other.id, 'review_id', review.id,
                'text', (SELECT text FROM memories_revision WHERE id = other.current_revision_id)
            ) ORDER BY review.created_at)::text
            FROM memories_review review
            JOIN memories_family other
                ON other.id = CASE WHEN existing_id = family.id THEN rival_id ELSE existing_id END
            WHERE (existing_id = family.id OR rival_id = family.id) AND resolved_at IS NULL AND NOT {WITHHELD}
        ) END,
        CASE WHEN revision.id <> current_revision_id THEN (
            SELECT ARRAY[valid_from, valid_until] FROM memories_entry WHERE revision_id = revision.id
        ) END,
        {", ".join(f'family."{column}"' for column in _FAMILY_COLUMNS)}
    FROM unnest(%(families)b::uuid[], %(numbers)b::int[]) WITH ORDINALITY AS wanted(id, revision, place),
    LATERAL (SELECT * FROM memories_family WHERE id = wanted.id AND NOT {WITHHELD} OFFSET 0) family,
    LATERAL (SELECT * FROM memories_revision WHERE family_id = wanted.id AND number = wanted.revision OFFSET 0) revision
    WHERE NOT (SELECT erasing FROM memories_subject WHERE id = family.subject_id)
"""
_EVIDENCE = TypeAdapter(list[tuple[UUID, str | None, str, datetime, int]])
_RIVALS = TypeAdapter(list[Rival])


class CachedRevision(BaseModel, frozen=True):
    """A number can be used again after a deletion or a restore, so the id says which revision this is."""

    id: UUID
    number: int
    text: str
    utc_offset: int
    keywords: list[str]
    sentiment: float


@dataclass(frozen=True)
class Wanted:
    family: UUID
    number: int
    score: float
    repeats: Sequence["Wanted"] = ()


@dataclass(frozen=True)
class _Row:
    family: Family
    revision: CachedRevision
    evidence: list[EvidenceRecord]
    rivals: list[Rival]


def load(
    wanted: Sequence[Wanted],
    subjects: Sequence[Subject],
    query_terms: Mapping[str, float],
    at: datetime,
    cache: RequestCache,
) -> list[Recalled | None]:
    """One query. None stands for a memory that was withdrawn since the scan."""
    everything = {(one.family, one.number) for top in wanted for one in (top, *top.repeats)}
    rows = _read(list(everything), cache) if everything else {}
    subject_of = {subject.pk: subject for subject in subjects}
    records: list[Recalled | None] = []
    for one in wanted:
        if (row := rows.get((one.family, one.number))) is None:
            records.append(None)
            continue
        repeats = (rows.get((repeat.family, repeat.number)) for repeat in one.repeats)
        evidence = row.evidence + [piece for repeat in repeats if repeat for piece in repeat.evidence]
        row.family.subject = subject_of[row.family.subject_id]
        record = to_record(row.family, Revision(**vars(row.revision)), best_evidence(evidence, query_terms), at)
        records.append(Recalled(**vars(record), score=round(one.score, 4), disputed_by=row.rivals))
    return records


def best_evidence(evidence: Sequence[EvidenceRecord], query_terms: Mapping[str, float]) -> list[EvidenceRecord]:
    """Those that hold most of the query's words; of equals, the latest."""
    if len(evidence) <= 1:
        return list(evidence)

    def merit(piece: EvidenceRecord) -> tuple[float, datetime]:
        return sum(query_terms.get(term, 0) for term in sorted(set(terms(piece.quote)))), piece.observed_at

    return sorted(dict.fromkeys(evidence), key=merit, reverse=True)[:EVIDENCE_SHOWN]


def _read(keys: list[tuple[UUID, int]], cache: RequestCache) -> dict[tuple[UUID, int], _Row]:
    held = cache.get([revision_key(*key) for key in keys] + [pointer_key(family) for family, _ in keys])
    cached = {key: CachedRevision.model_validate_json(value) for key, value in zip(keys, held, strict=False) if value}
    values = {
        "families": [family for family, _ in keys],
        "numbers": [number for _, number in keys],
        "cached": [revision.id for revision in cached.values()],
    }
    rows = {}
    for place, fresh, evidence, rivals, interval, *columns in fetch(_LOAD, values):
        key, family = keys[place - 1], Family.from_db(DEFAULT_DB_ALIAS, _FAMILY_COLUMNS, columns)
        cache.count(hit=not fresh)
        if fresh:
            cache.put(revision_key(*key), fresh.encode(), [family.subject_id])
        revision = CachedRevision.model_validate_json(fresh) if fresh else cached[key]
        if revision.id == family.current_revision_id:
            cache.point(family.pk, revision.number, family.subject_id)
        elif interval:
            family.valid_from, family.valid_until = interval
        pieces = [
            EvidenceRecord(observation, message, quote, at_offset(observed_at, offset))
            for observation, message, quote, observed_at, offset in _EVIDENCE.validate_json(evidence or "[]")
        ]
        rows[key] = _Row(family, revision, pieces, _RIVALS.validate_json(rivals or "[]"))
    return rows
