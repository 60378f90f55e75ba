"""The standing facts: safety facts, pinned facts and rules, which a context block holds whatever the query."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb

from memories.search.criteria import Criteria
from memories.search.scan import (
    IN_FORCE,
    METADATA_MATCHES,
    OBSERVED_THEN,
    SCOPE_AGREES,
    WITHHELD,
    Filters,
    criteria_values,
)
from memories.sql import fetch_for
from memories.vocabulary import FactType, Kind
from retrieval.ranking.diversify import shadows
from retrieval.results.load import Chosen

# A scope with this key is a place of work, which somebody's allergies do not head.
WORK_SCOPE_KEY = "repository"
MAX_RULES = 20

_FACTS = f"""
    SELECT family.id, (SELECT number FROM memories_revision WHERE id = revision_id), family.subject_id, family.speaker,
        key, scope, {{is_rule}}, type = 'safety', entry.valid_from
    FROM memories_family family, LATERAL (
        SELECT revision_id, valid_from FROM memories_entry WHERE family_id = family.id AND {IN_FORCE} LIMIT 1
    ) entry
    WHERE family.subject_id = ANY(%(subjects)s::bigint[]) AND NOT {WITHHELD} AND {{condition}}
    ORDER BY type = 'safety' DESC, entry.valid_from DESC, family.id
"""
_ALWAYS = f"(type = 'safety' OR pinned) AND (pinned OR scope <> '{{}}' OR NOT %(at_work)s) AND {SCOPE_AGREES}"
_RULES = """
    %(with_rules)s AND kind = 'semantic' AND type = 'rule' AND NOT (pinned OR derived) AND scope <@ %(scope)s
    AND family.id <> ALL(%(excluded)s::uuid[])
"""
_OBSERVED_THEN = OBSERVED_THEN.format(subject="ANY(%(subjects)s::bigint[])")


class Standing(NamedTuple):
    id: UUID
    number: int
    subject_id: int
    speaker: str
    key: str
    scope: Mapping[str, str]
    is_rule: bool
    is_safety: bool
    since: datetime

    @property
    def slot(self) -> tuple[int, str, str]:
        return self.subject_id, self.speaker, self.key


def is_at_work(filters: Filters) -> bool:
    return WORK_SCOPE_KEY in filters.scope


def standing_facts(filters: Filters, ranked: Sequence[Chosen]) -> tuple[list[Chosen], list[Chosen]]:
    """The safety and pinned facts, whatever else was asked for; and the rules of this scope that pass the filters.

    Safety comes first, then the latest. One that was not ranked scores 0.
    """
    values = {
        "subjects": list(filters.subject_ids),
        "at": filters.at,
        "as_of": filters.as_of,
        "scope": Jsonb(filters.scope),
        "at_work": is_at_work(filters),
        "with_rules": Kind.SEMANTIC in filters.kinds and (not filters.types or FactType.RULE in filters.types),
        "excluded": list(filters.excluded),
        **criteria_values(filters.criteria),
    }
    rows = fetch_for(filters.subject_ids, _statement(filters.criteria), values)
    # A cluster orders and limits each subject's rows apart.
    found = sorted(map(Standing._make, rows), key=lambda fact: (not fact.is_safety, -fact.since.timestamp(), fact.id))
    facts = [fact for fact in found if not fact.is_rule] + [fact for fact in found if fact.is_rule][:MAX_RULES]
    scores = {one.family: one.score for one in ranked}
    slots = defaultdict(list)
    for fact in facts:
        slots[fact.slot].append(fact)
    chosen = [
        (fact.is_rule, Chosen(fact.id, fact.number, scores.get(fact.id, 0)))
        for fact in facts
        if not (fact.key and any(shadows(other, fact, filters.scope) for other in slots[fact.slot]))
    ]
    return [one for is_rule, one in chosen if not is_rule], [one for is_rule, one in chosen if is_rule]


def _statement(criteria: Criteria) -> str:
    rules = [_RULES, *[METADATA_MATCHES] * bool(criteria.metadata), *[_OBSERVED_THEN] * criteria.has_period]
    return f"""
        ({_FACTS.format(is_rule="false", condition=_ALWAYS)})
        UNION ALL ({_FACTS.format(is_rule="true", condition=" AND ".join(rules))} LIMIT {MAX_RULES})
    """
