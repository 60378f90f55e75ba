"""Loads the chosen memories as records, and checks again in PostgreSQL that each may be shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from pydantic import TypeAdapter

from memories.history.records import CHARS_READ, EvidenceRecord, shortened, to_record
from memories.models import Entity, Family, Revision, Subject
from memories.models.observation import at_offset
from memories.search.scan import WITHHELD
from memories.sql import columns_of, fetch_for, instances
from memories.text.terms import terms
from retrieval.types import ConflictingMemory, LaterStatement, Recalled

EVIDENCE_SHOWN = 3
# The latest pieces, from which the best are chosen.
EVIDENCE_READ = 24
CONFLICTS_SHOWN = 10

# What a record shows of a revision, beside the beginning of its text.
_SHOWN = ("id", "number", "utc_offset", "keywords", "sentiment", "question", "value", "ends", "said_at")
_LOAD = f"""
    SELECT wanted.place, left(revision.text, {CHARS_READ}),
        (SELECT json_agg(json_build_array(
            observation_id, nullif(message_id, ''), left(quote, {CHARS_READ}), observed_at,
            (SELECT utc_offset FROM memories_observation WHERE id = observation_id)
        ))::text FROM (
            SELECT * FROM memories_evidence WHERE revision_id = revision.id
            AND (SELECT forgotten_at FROM memories_family WHERE id = episode_id) IS NULL
            ORDER BY observed_at DESC, id DESC LIMIT {EVIDENCE_READ}
        ) latest),
        CASE WHEN disputed THEN (
            SELECT json_agg(json_build_object(
                'id', other.id, 'review_id', review.id,
                'text', (SELECT left(text, {CHARS_READ}) FROM memories_revision WHERE id = other.current_revision_id)
            ) ORDER BY review.created_at)::text
            FROM memories_review review
            JOIN memories_family other
                ON other.id = CASE WHEN existing_id = family.id THEN rival_id ELSE existing_id END
            WHERE (existing_id = family.id OR rival_id = family.id) AND resolved_at IS NULL AND NOT {WITHHELD}
        ) END,
        CASE WHEN doubted_by_id IS NOT NULL AND revision.id = current_revision_id THEN (
            SELECT json_build_array(later.family_id, concat_ws(' ', (
                SELECT nullif(later.question, '') FROM memories_family
                WHERE id = later.family_id AND NOT question_hidden
            ), text), said_at, utc_offset)::text
            FROM memories_revision later WHERE said_at <= %(at)s AND later.id = (
                SELECT current_revision_id FROM memories_family WHERE id = family.doubted_by_id AND NOT {WITHHELD}
                AND (valid_until IS NULL OR valid_until > valid_from)
            )
        ) END,
        CASE WHEN revision.id <> current_revision_id THEN (
            SELECT ARRAY[valid_from, valid_until] FROM memories_entry WHERE revision_id = revision.id
        ) END,
        (SELECT ARRAY[name, relation] FROM memories_entity WHERE id = family.entity_id),
        {", ".join(f"revision.{column}" for column in _SHOWN)}, {columns_of(family=Family)}
    FROM unnest(%(families)b::uuid[], %(numbers)b::int[]) WITH ORDINALITY AS wanted(id, revision, place),
    LATERAL (SELECT * FROM memories_family WHERE id = wanted.id AND NOT {WITHHELD} OFFSET 0) family,
    LATERAL (SELECT * FROM memories_revision WHERE family_id = wanted.id AND number = wanted.revision OFFSET 0) revision
    WHERE NOT (SELECT erasing FROM memories_subject WHERE id = family.subject_id)
"""
_EVIDENCE = TypeAdapter(list[tuple[UUID, str | None, str, datetime, int]])
_LATER = TypeAdapter(tuple[UUID, str, datetime, int])
_CONFLICTING = TypeAdapter(list[ConflictingMemory])


@dataclass(frozen=True)
class Chosen:
    family: UUID
    number: int
    score: float
    repeats: Sequence["Chosen"] = ()


@dataclass(frozen=True)
class _Row:
    family: Family
    revision: Revision
    evidence: list[EvidenceRecord]
    conflicting: list[ConflictingMemory]
    later: LaterStatement | None


def load(
    wanted: Sequence[Chosen],
    subjects: Sequence[Subject],
    query_terms: Mapping[str, float],
    at: datetime,
) -> list[Recalled | None]:
    """Load the records in one query. None stands for a memory that was withdrawn since the scan."""
    subject_of = {subject.pk: subject for subject in subjects}
    everything = {(one.family, one.number) for top in wanted for one in (top, *top.repeats)}
    rows = _read(list(everything), list(subject_of), at) if everything else {}
    records: list[Recalled | None] = []
    for one in wanted:
        if (row := rows.get((one.family, one.number))) is None:
            records.append(None)
            continue
        repeats = (rows.get((repeat.family, repeat.number)) for repeat in one.repeats)
        evidence = row.evidence + [piece for repeat in repeats if repeat for piece in repeat.evidence]
        row.family.subject = subject_of[row.family.subject_id]
        record = to_record(row.family, row.revision, best_evidence(evidence, query_terms), at)
        said_at, score = at_offset(row.revision.said_at, row.revision.utc_offset), round(one.score, 4)
        records.append(
            Recalled(**vars(record), score=score, said_at=said_at, disputed_by=row.conflicting, doubted_by=row.later)
        )
    return records


def best_evidence(evidence: Sequence[EvidenceRecord], query_terms: Mapping[str, float]) -> list[EvidenceRecord]:
    """The evidence that holds most of the query's words; the latest breaks a tie."""
    if len(evidence) <= 1:
        return list(evidence)

    def merit(piece: EvidenceRecord) -> tuple[float, datetime]:
        return sum(query_terms.get(term, 0) for term in sorted(set(terms(piece.quote)))), piece.observed_at

    return sorted(dict.fromkeys(evidence), key=merit, reverse=True)[:EVIDENCE_SHOWN]


def _read(keys: list[tuple[UUID, int]], subject_ids: list[int], at: datetime) -> dict[tuple[UUID, int], _Row]:
    values = {"families": [family for family, _ in keys], "numbers": [number for _, number in keys], "at": at}
    rows, found = {}, fetch_for(subject_ids, _LOAD, values)
    for place, text, evidence, conflicting, later, interval, about, *columns in found:
        shown, (family,) = columns[: len(_SHOWN)], instances(columns[len(_SHOWN) :], Family)
        key, revision = keys[place - 1], Revision(text=text, **dict(zip(_SHOWN, shown, strict=True)))
        if about:
            family.entity = Entity(id=family.entity_id, name=about[0], relation=about[1])
        if interval:
            family.valid_from, family.valid_until = interval
        pieces = [
            EvidenceRecord(observation, message, quote, at_offset(observed_at, offset))
            for observation, message, quote, observed_at, offset in _EVIDENCE.validate_json(evidence or "[]")
        ]
        first = [
            replace(one, text=shortened(one.text))
            for one in _CONFLICTING.validate_json(conflicting or "[]")[:CONFLICTS_SHOWN]
        ]
        rows[key] = _Row(family, revision, pieces, first, _later(later) if later else None)
    return rows


def _later(found: str) -> LaterStatement:
    family_id, text, said_at, offset = _LATER.validate_json(found)
    return LaterStatement(family_id, shortened(text), at_offset(said_at, offset))
