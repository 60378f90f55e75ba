"""The attributes with which a context block opens."""

from collections import Counter
from collections.abc import Iterable

from django.db.models import Case, Q, QuerySet, When

from memories.knowledge.attributes import SINGLE_VALUED, Attribute, facts_in_force, read_attributes
from memories.models import Entry
from memories.search.scan import Filters
from memories.vocabulary import PASSING_TYPES, FactType, Kind, Topic
from retrieval.results.standing import is_at_work

# In the order of the block. Keys and a project's own topics follow them, and tastes are left to ranking.
PERSONAL_TOPICS = (
    *(Topic.NAME, Topic.AGE, Topic.HOME, Topic.OCCUPATION, Topic.EMPLOYER, Topic.LANGUAGE, Topic.DIET),
    *(Topic.RELATIONSHIP_STATUS, Topic.BIRTHDAY, Topic.ORIGIN, Topic.EDUCATION, Topic.REPLY_STYLE),
)
WORK_TOPICS = (Topic.NAME, Topic.LANGUAGE, Topic.REPLY_STYLE, Topic.TOOLING)
FACTS_READ, MAX_ATTRIBUTES, MAX_VALUES = 200, 20, 3


def profile_attributes(filters: Filters) -> list[Attribute]:
    """The same whatever the query. Safety facts, pinned facts and rules have sections of their own."""
    if Kind.SEMANTIC not in filters.kinds:
        return []
    topics = WORK_TOPICS if is_at_work(filters) else PERSONAL_TOPICS
    on_topic = Q(family__topic__in=topics) | ~Q(family__topic__in=list(Topic))
    own = on_topic & Q(family__entity=None) & ~Q(family__type__in=PASSING_TYPES)
    facts = _within_reach(filters).filter(own | ~Q(family__key=""), family__pinned=False)
    facts = facts.exclude(family__type__in=(FactType.SAFETY, FactType.RULE)).exclude(family__in=filters.excluded)
    if filters.types:
        facts = facts.filter(family__type__in=filters.types)
    place = Case(*(When(family__topic=topic, then=at) for at, topic in enumerate(topics)), default=len(topics))
    attributes = read_attributes(facts.order_by(place, "-valid_from", "family"), FACTS_READ)
    return list(_fewest(_still_holding(attributes, filters)))[:MAX_ATTRIBUTES]


def _within_reach(filters: Filters) -> QuerySet[Entry]:
    facts = facts_in_force(filters.subject_ids, filters.at).filter(family__scope__contained_by=filters.scope)
    return facts.filter(filters.criteria.condition("family__metadata", "revision"))


def _still_holding(attributes: list[Attribute], filters: Filters) -> list[Attribute]:
    """A fact outside the profile may have the newer value, as "I'm 35 and diabetic" has."""
    if not any(attribute.name in SINGLE_VALUED for attribute in attributes):
        return attributes
    may_fill_one = Q(family__topic__in=SINGLE_VALUED) | ~Q(revision__side_values={})
    facts = _within_reach(filters).filter(may_fill_one, family__entity=None, family__key="")
    newest = read_attributes(facts.order_by("-valid_from", "family"), FACTS_READ)
    filled = {(one.speaker, one.name) for one in newest if one.name in SINGLE_VALUED}
    holding = {(one.memory_id, one.name) for one in newest}
    return [one for one in attributes if (one.speaker, one.name) not in filled or (one.memory_id, one.name) in holding]


def _fewest(attributes: list[Attribute]) -> Iterable[Attribute]:
    """A few values of each name at most."""
    shown: Counter[tuple[str, str]] = Counter()
    for attribute in attributes:
        shown[attribute.speaker, attribute.name] += 1
        if shown[attribute.speaker, attribute.name] <= MAX_VALUES:
            yield attribute
