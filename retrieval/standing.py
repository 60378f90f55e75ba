"""The facts that are due whatever the query: those on safety, and the pinned."""

from collections.abc import Mapping
from typing import NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb

from memories.search.scan import IN_FORCE, WITHHELD, Narrowing
from memories.statements import fetch
from retrieval.diversify import shadows

_STANDING = f"""
    SELECT family.id, (SELECT number FROM memories_revision WHERE id = revision_id), family.subject_id, family.speaker,
        key, scope
    FROM memories_family family, LATERAL (
        SELECT revision_id FROM memories_entry WHERE family_id = family.id AND {IN_FORCE} LIMIT 1
    ) entry
    WHERE family.subject_id = ANY(%(subjects)s::bigint[]) AND (type = 'safety' OR pinned) AND NOT {WITHHELD}
    AND (%(scope)s || scope) @> %(scope)s
    ORDER BY type = 'safety' DESC, last_seen_at DESC, family.id
"""


class Standing(NamedTuple):
    id: UUID
    number: int
    subject_id: int
    speaker: str
    key: str
    scope: Mapping[str, str]


def standing_facts(narrowing: Narrowing) -> list[Standing]:
    """Safety first, then the latest. The kinds and types asked for do not narrow these."""
    values = {
        "subjects": list(narrowing.subject_ids),
        "at": narrowing.at,
        "as_of": narrowing.as_of,
        "scope": Jsonb(narrowing.scope),
    }
    facts = [Standing(*row) for row in fetch(_STANDING, values)]
    keyed = [fact for fact in facts if fact.key]
    return [
        fact
        for fact in facts
        if not any(
            (other.subject_id, other.speaker) == (fact.subject_id, fact.speaker)
            and shadows(other, fact, narrowing.scope)
            for other in keyed
        )
    ]
