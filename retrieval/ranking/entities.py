"""The entity signal: a memory tells of somebody whom the query names, or of somebody linked to them. Pure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memories.search.scan import ScanResult
from memories.search.traits import code_of, codes_of
from retrieval.query.entities import SearchedEntity
from retrieval.ranking.matching import Values, holders

Rows = NDArray[np.bool_]

# What an entity one hop away counts for, unless the memory that links it has another of the query's words.
ONE_HOP = 0.5
# Bounds on the work that one query can cause.
MAX_NAMED, MAX_LINKED = 8, 8


def entity_match(
    scanned: ScanResult, entities: Sequence[SearchedEntity], named: Mapping[UUID, float], query_terms: Sequence[str]
) -> Values:
    """Asked of "my sister's husband": from her to "Ana is married to Tom", and from there to all about Tom."""
    values = np.zeros(len(scanned))
    if not named:
        return values
    # Half of a random id tells memories apart, and is compared far faster.
    ids = np.frombuffer(scanned.traits["family"].tobytes(), np.uint64)[1::2]
    shared = _shared_descriptions(entities)
    others = [entity for entity in entities if entity.id not in named]
    for entity in sorted((one for one in entities if one.id in named), key=lambda one: -named[one.id])[:MAX_NAMED]:
        rows = _rows_of(entity, scanned, ids, shared)
        values = np.maximum(values, named[entity.id] * rows)

        own = {term for key in entity.name_keys + entity.description_keys for term in key.split()}
        asking = holders(scanned, codes_of(term for term in query_terms if term not in own))
        for links, strength in ((rows & asking, 1.0), (rows & ~asking, ONE_HOP)):
            for other in _told_of(links, others, scanned, ids)[:MAX_LINKED]:
                values = np.maximum(values, named[entity.id] * strength * _rows_of(other, scanned, ids, shared))
    return values


def _shared_descriptions(entities: Sequence[SearchedEntity]) -> set[tuple[str, str]]:
    """By speaker, those that fit several entities, as "my friend" does."""
    counts = Counter((entity.speaker, key) for entity in entities for key in entity.description_keys)
    return {description for description, count in counts.items() if count > 1}


def _rows_of(
    entity: SearchedEntity, scanned: ScanResult, ids: NDArray[np.uint64], shared: set[tuple[str, str]]
) -> Rows:
    """Its facts with their episodes, whatever has its name, and whatever its speaker said with its description."""
    rows = np.isin(ids, np.frombuffer(entity.memory_ids, np.uint64)[1::2])
    by_speaker = scanned.traits["speaker"] == code_of(entity.speaker)
    for key in entity.name_keys + [key for key in entity.description_keys if (entity.speaker, key) not in shared]:
        holding = np.logical_and.reduce([holders(scanned, codes_of([term])) for term in key.split()])
        rows |= holding if key in entity.name_keys else holding & by_speaker
    return rows


def _told_of(
    rows: Rows, entities: Sequence[SearchedEntity], scanned: ScanResult, ids: NDArray[np.uint64]
) -> list[SearchedEntity]:
    """The entities that these rows name, or that one of them states a fact about."""
    if not (entities and rows.any()):
        return []
    held = set(scanned.terms[np.repeat(rows, scanned.traits["length"])].tolist())
    memories = set(ids[rows].tolist())
    return [
        entity
        for entity in entities
        if any(held.issuperset(map(code_of, key.split())) for key in entity.name_keys)
        or not memories.isdisjoint(np.frombuffer(entity.memory_ids, np.uint64)[1::2].tolist())
    ]
