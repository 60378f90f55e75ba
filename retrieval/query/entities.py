"""The entities that a query names by any alias, and the others, to which those may lead."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from memories.knowledge.naming import holds_key
from memories.sql import fetch
from memories.text.terms import terms

# Those that share a word with the query come first, then the latest.
MAX_ENTITIES = 300
# An entity that is named only around the question, or in the turns before it, counts for this much.
NAMED_NEARBY = 0.5

_ENTITIES = f"""
    SELECT id, speaker, name_keys, description_keys, memory_ids FROM memories_entity
    WHERE subject_id = ANY(%(subjects)s::bigint[]) AND NOT hidden AND EXISTS (
        SELECT 1 FROM memories_entity WHERE subject_id = ANY(%(subjects)s::bigint[]) AND terms && %(terms)s::text[]
    )
    ORDER BY terms && %(terms)s::text[] DESC, created_at DESC LIMIT {MAX_ENTITIES}
"""


@dataclass(frozen=True, slots=True)
class SearchedEntity:
    """The fields of an `Entity` that recall reads."""

    id: UUID
    speaker: str
    name_keys: list[str]
    description_keys: list[str]
    memory_ids: bytes


def entities_near(subject_ids: Sequence[int], query_terms: Collection[str]) -> list[SearchedEntity]:
    """The subjects' entities; none, unless the query has a word of some alias."""
    return [SearchedEntity(*row) for row in fetch(_ENTITIES, {"subjects": [*subject_ids], "terms": [*query_terms]})]


def named_entities(
    entities: Sequence[SearchedEntity], weights: Mapping[str, float], speakers: Sequence[str]
) -> dict[UUID, float]:
    """How surely the query names each. "Ines's sister" is a sister that Ines spoke of, and "Ines" is no entity."""
    speaker_terms = set(terms(" ".join(speakers)))
    anywhere = weights.keys() - speaker_terms
    asked = {term for term in anywhere if weights[term] >= 1}
    named = {}
    for entity in entities:
        keys = entity.name_keys + (entity.description_keys if not speakers or entity.speaker in speakers else [])
        if holds_key(anywhere, keys):
            named[entity.id] = 1.0 if holds_key(asked, keys) else NAMED_NEARBY
    return named
