"""Attributes: the facts that hold, read as named values."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet
from django.db.models.functions import Left

from memories.models import Entry, Family, Subject
from memories.models.family import WITHHELD
from memories.models.observation import at_offset
from memories.text.intent import NEGATION
from memories.text.terms import fold, terms
from memories.vocabulary import OWN, About, FactType, Kind, Topic, are_related

MAX_VALUE_CHARS = 2000
# One has one of these at a time. Of the first the latest always counts; of the rest, one that tells of a change.
LATEST_COUNTS = frozenset({Topic.AGE, Topic.BIRTHDAY, Topic.RELATIONSHIP_STATUS})
SINGLE_VALUED = LATEST_COUNTS | {Topic.NAME, Topic.HOME, Topic.ORIGIN, Topic.OCCUPATION, Topic.EMPLOYER}
_BUILT_IN = frozenset(Topic)
_CLAUSE_END = re.compile(r"[,;:!?。\n]|\.\s")
_SUFFIX = re.compile(r"(?<=\w)[+#]+")


@dataclass(frozen=True)
class EntityRef:
    id: UUID
    name: str
    relation: str | None


@dataclass(frozen=True)
class Attribute:
    # The fact's key, else its topic.
    name: str
    value: str
    # None for the speaker.
    about: EntityRef | None
    speaker: str
    since: datetime
    scope: dict[str, str]
    memory_id: UUID
    revision: int


class _Row(NamedTuple):
    """An entry, with what is read of its family, its entity and its revision."""

    family: UUID
    subject: str
    speaker: str
    valid_from: datetime
    key: str
    topic: str
    type: str
    scope: dict[str, str]
    disputed: bool
    doubted_by: UUID | None
    current_number: int
    entity: UUID | None
    entity_name: str
    relation: str
    number: int
    text: str
    topic_as_read: str
    about: str
    about_now: str
    value: str
    side_values: dict[str, str]
    value_holds: bool
    ends: bool
    stated_change: bool
    said_at: datetime
    position: int
    utc_offset: int


# The other fields are the revision's.
_COLUMNS: dict[str, str | Left] = {
    **{name: name for name in ("family", "speaker", "valid_from")},
    **{name: f"family__{name}" for name in ("key", "type", "scope", "disputed", "doubted_by", "entity")},
    "subject": "subject__name",
    "topic": "family__topic",
    "topic_as_read": "revision__topic",
    "about_now": "family__about",
    "current_number": "family__current_revision__number",
    "entity_name": "family__entity__name",
    "relation": "family__entity__relation",
    "text": Left("revision__text", MAX_VALUE_CHARS + 1),
}


def attributes_of(subject: Subject, at: datetime) -> list[Attribute]:
    return read_attributes(facts_in_force([subject.pk], at))


def facts_in_force(subject_ids: Sequence[int], at: datetime) -> QuerySet[Entry]:
    """An entry for each fact that has a key or a topic, at the revision that holds then."""
    withheld = Family.objects.filter(WITHHELD, subject__in=subject_ids)
    entries = Entry.objects.filter(subject__in=subject_ids, kind=Kind.SEMANTIC, valid_from__lte=at)
    entries = entries.exclude(valid_until__lte=at).exclude(family__in=withheld).filter(family__derived=False)
    return entries.filter(~Q(family__key="") | (~Q(family__topic="") & ~Q(family__type=FactType.PROCEDURE)))


def read_attributes(entries: QuerySet[Entry], limit: int | None = None) -> list[Attribute]:
    """In the order of the entries. A value that is over, lies ahead or has given way to another is left out."""
    columns = entries.values_list(*(_COLUMNS.get(name, f"revision__{name}") for name in _Row._fields))
    facts = filter(_is_about_the_same_person, map(_Row._make, columns[:limit]))
    rows = [row for fact in facts for row in _for_each_value(_with_its_own_topic(fact))]
    slots = defaultdict(list)
    for row in rows:
        owner = row.subject, row.speaker, row.entity, tuple(sorted(row.scope.items()))
        slots[*owner, row.key, "" if row.key else row.topic].append(row)
    # Each fact's own topic comes before those of its side values.
    topics = {row.family: row.topic for row in reversed(rows)}
    kept = {(row.family, row.topic) for slot in slots.values() for row in _holding(slot, topics)}
    # The employer beside a job that has given way is as likely to be over.
    on_one_matter = {(family, topic) for family, topic in kept if are_related(topic, topics[family])}
    kept -= {(family, topic) for family, topic in on_one_matter if (family, topics[family]) not in kept}
    holding = [row for row in rows if (row.family, row.topic) in kept]
    known_pets = {row.entity for row in holding if row.topic == Topic.PET}
    return [_attribute(row if row.entity in known_pets else _name_as_pet(row)) for row in holding]


def _name_as_pet(row: _Row) -> _Row:
    """Where its name is all that says that there is a pet, that answers "does she have one?"."""
    return row._replace(topic=Topic.PET) if (row.topic, row.about) == (Topic.NAME, About.PET) else row


def _is_about_the_same_person(row: _Row) -> bool:
    """Once "I'm single" has ended what was known of a boyfriend, that must not pass for the speaker's past."""
    return row.number == row.current_number or not row.about or (row.about in OWN) == (row.about_now in OWN)


def _for_each_value(row: _Row) -> Iterator[_Row]:
    is_refiled = row.topic != row.topic_as_read and row.topic in row.side_values
    yield row._replace(value=row.side_values[row.topic]) if is_refiled else row
    if not row.key:
        yield from (
            row._replace(topic=name, value=words) for name, words in row.side_values.items() if name != row.topic
        )


def _with_its_own_topic(row: _Row) -> _Row:
    """An occupation may have been replaced by an employer, and was an occupation still."""
    is_earlier = row.number != row.current_number and {row.topic_as_read, row.topic} <= _BUILT_IN
    return row._replace(topic=row.topic_as_read) if is_earlier else row


def _holding(slot: list[_Row], topics: dict[UUID, str]) -> Iterator[_Row]:
    """Resolution keeps both of two facts when it is unsure. An attribute is one value, and must not be the old one."""
    seen = set()
    for row in sorted(slot, key=lambda row: (row.valid_from, row.said_at, row.position), reverse=True):
        words = _words_of(row.value or row.text)
        is_safety = row.type == FactType.SAFETY
        if row.key:
            yield row
        elif row.ends or not row.value_holds:
            if row.stated_change and not is_safety:
                seen.add(words)
        elif row.type != FactType.PLAN or row.topic == Topic.GOAL:
            is_doubted = row.doubted_by is not None and are_related(row.topic, topics.get(row.doubted_by, ""))
            # A denial that waits for review has the allergy's own value, and must not stand for it.
            if (words not in seen or (is_safety and row.disputed)) and (is_safety or not is_doubted):
                yield row
            seen.add(words)
            is_news = row.stated_change or row.disputed or row.topic in LATEST_COUNTS
            if row.topic in SINGLE_VALUED and row.value and is_news and row.type != FactType.STATE:
                return


def _words_of(value: str) -> frozenset[str]:
    """Search terms alone would not tell C++ from C#, or two values that are all stop words."""
    return frozenset([*(terms(value) or [fold(value)]), *_SUFFIX.findall(value)])


def _is_negated(row: _Row) -> bool:
    """Of "I don't eat pork", the value alone would say the opposite. Of "No, I live in Leeds", it would not."""
    if row.topic not in SINGLE_VALUED:
        return row.topic != Topic.DISLIKE and bool(NEGATION.search(fold(row.text)))
    text = fold(row.text)
    before = text[: max(0, text.find(fold(row.value)))]
    return bool(NEGATION.search(_CLAUSE_END.split(before)[-1]))


def _attribute(row: _Row) -> Attribute:
    text = row.text if len(row.text) <= MAX_VALUE_CHARS else row.text[: MAX_VALUE_CHARS - 1] + "…"
    return Attribute(
        name=row.key or row.topic,
        value=text if row.key or _is_negated(row) else row.value or text,
        about=EntityRef(row.entity, row.entity_name, row.relation or None) if row.entity else None,
        speaker=row.speaker or row.subject,
        since=at_offset(row.valid_from, row.utc_offset),
        scope=row.scope,
        memory_id=row.family,
        revision=row.number,
    )
