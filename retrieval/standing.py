"""The facts that are due whatever the query: those on safety, and the pinned."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb

from memories.search.scan import IN_FORCE, SCOPE_AGREES, WITHHELD, Narrowing
from memories.statements import fetch
from retrieval.diversify import shadows
from retrieval.load import Wanted

_STANDING = f"""
    SELECT family.id, (SELECT number FROM memories_revision WHERE id = revision_id), family.subject_id, family.speaker,
        key, scope
    FROM memories_family family, LATERAL (
        SELECT revision_id FROM memories_entry WHERE family_id = family.id AND {IN_FORCE} LIMIT 1
    ) entry
    WHERE family.subject_id = ANY(%(subjects)s::bigint[]) AND (type = 'safety' OR pinned) AND NOT {WITHHELD}
    AND {SCOPE_AGREES}
    ORDER BY type = 'safety' DESC, last_seen_at DESC, family.id
"""


class Standing(NamedTuple):
    id: UUID
    number: int
    subject_id: int
    speaker: str
    key: str
    scope: Mapping[str, str]

    @property
    def slot(self) -> tuple[int, str, str]:
        return self.subject_id, self.speaker, self.key


def standing_facts(narrowing: Narrowing, ranked: Sequence[Wanted]) -> list[Wanted]:
    """Safety first, then the latest. The kinds and types asked for do not narrow these. One not ranked scores 0."""
    values = {
        "subjects": list(narrowing.subject_ids),
        "at": narrowing.at,
        "as_of": narrowing.as_of,
        "scope": Jsonb(narrowing.scope),
    }
    facts = [Standing(*row) for row in fetch(_STANDING, values)]
    scores = {one.family: one.score for one in ranked}
    slots = defaultdict(list)
    for fact in facts:
        slots[fact.slot].append(fact)
    return [
        Wanted(fact.id, fact.number, scores.get(fact.id, 0))
        for fact in facts
        if not (fact.key and any(shadows(other, fact, narrowing.scope) for other in slots[fact.slot]))
    ]
