"""Whom a statement is about: the speaker, a known entity or a new one. It takes no lock and writes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from uuid import UUID

from django.db.models import F, Max, Q, QuerySet

from memories.extraction.session import messages_before
from memories.knowledge.entities import NAMING_FIELDS, NEVER_TRUE, Referent
from memories.knowledge.mentions import MAX_MENTION_CHARS, read_mention
from memories.knowledge.naming import INDEFINITE, KnownEntity, Naming, holds_key, pattern_of, place_of, same_entities
from memories.models import Candidate, Entity, Evidence, Family, Mention
from memories.text.intent import FIRST_PERSON
from memories.text.lexicon import asking
from memories.text.terms import fold, terms
from memories.vocabulary import OWN, TIES, About, Cue, EntityKind, Form, Role, Topic

# A mention is compared with the entities spoken of last, and with any that share a word with it.
LATEST_ENTITIES = 200
# How many messages back a pronoun may reach, and how much of each is read.
PRONOUN_REACH, TURN_CHARS = 6, 2000
OPENING_CHARS = 4
# The distance of the statement is 0, that of its message 1, and that of the exchange before it:
JUST_NOW = 2


def referent_of(candidate: Candidate) -> Referent | None:
    """None for the speaker and their team."""
    if candidate.about in OWN:
        return _named_at_start(candidate)
    known = _known_to(candidate)
    descriptions = [naming.description for one in known.values() for naming in one.descriptions]
    naming = read_mention(candidate.mention, About(candidate.about), descriptions) if candidate.mention else Naming()
    if naming.name and not naming.description:
        if _is_speaker(candidate, naming.name):
            return None
        if _is_of_a_pet(candidate):
            naming = replace(naming, about=About.PET)

    in_chat = list(_spoken_of(candidate, list(known)))
    if naming.description or naming.name:
        entities = _matching(candidate, _with_given_name(candidate, naming), known, in_chat)
    elif (meant := _meant_by_pronoun(candidate, list(known), in_chat)) is None:
        return None
    else:
        entities = meant
    naming = _with_given_name(candidate, naming)
    aliases = [alias for entity in known if entity.pk in entities for alias in entity.aliases]
    return Referent(naming, entities, [*aliases, *filter(None, (candidate.mention, naming.description, naming.name))])


def in_the_same_terms(earlier: str, later: str, aliases: Sequence[str]) -> tuple[str, str]:
    """Two statements about one entity, which both call it the same. To the classifier, "Ana" is not "my sister"."""
    longest_first = sorted(aliases, key=len, reverse=True)
    old, new = (next((one for one in longest_first if place_of(one, text) >= 0), "") for text in (earlier, later))
    if old and new:
        return earlier, pattern_of(new).sub(lambda _: old, later, count=1)
    return (f"{new}: {earlier}" if new else earlier), (f"{old}: {later}" if old else later)


def _entities(candidate: Candidate) -> QuerySet[Entity]:
    entities = Entity.objects.visible().filter(subject=candidate.subject_id, speaker=candidate.speaker)
    return entities.defer("memory_ids")


def _named_at_start(candidate: Candidate) -> Referent | None:
    """The extractor takes an unusual name for a word: "biscuit cant have chicken". A known name says otherwise."""
    opening = candidate.text[:MAX_MENTION_CHARS]
    if candidate.topic in TIES or candidate.key or FIRST_PERSON.search(fold(candidate.text[:TURN_CHARS])):
        return None
    for entity in _entities(candidate).filter(terms__overlap=terms(opening)):
        is_own_name = entity.kind == EntityKind.ORGANISATION and candidate.topic == Topic.EMPLOYER
        if entity.name_keys and place_of(entity.name, opening) == 0 and not (is_own_name or candidate.question):
            return Referent(Naming(), [entity.pk], entity.aliases)
    return None


def _known_to(candidate: Candidate) -> dict[Entity, KnownEntity]:
    """The latest first."""
    entities = _entities(candidate).alias(seen=Max("facts__last_seen_at"))
    entities = entities.order_by(F("seen").desc(nulls_last=True), "pk")
    sharing = entities.filter(terms__overlap=terms(candidate.mention))
    found = dict.fromkeys([*entities[:LATEST_ENTITIES], *sharing[:LATEST_ENTITIES]])
    mentions = Mention.objects.filter(entity__in=found, retracted=False, family__deleting=False)
    mentions = mentions.exclude(family__in=Family.objects.filter(NEVER_TRUE, subject=candidate.subject_id))
    namings = defaultdict(list)
    for pk, *fields in mentions.filter(family__forgotten_at=None).values_list("entity", *NAMING_FIELDS).distinct():
        namings[pk].append(Naming(*fields))
    return {entity: KnownEntity(entity.pk, namings[entity.pk]) for entity in found}


def _is_speaker(candidate: Candidate, name: str) -> bool:
    """An application may state facts in the third person."""
    if fold(name) in {fold(candidate.speaker or candidate.subject.name), *asking.USER_NAMES}:
        return True
    own = Family.objects.recallable().filter(subject=candidate.subject_id, speaker=candidate.speaker, entity=None)
    named = own.filter(topic=Topic.NAME, about=About.SELF, current_revision__value__iexact=name)
    return candidate.topic not in (*TIES, Topic.NAME) and named.exists()


def _with_given_name(candidate: Candidate, naming: Naming) -> Naming:
    """As in "my sister is called Ana"."""
    value = candidate.value
    # Of "I have a cat named Miso", the value may be the name.
    names_pet = _is_of_a_pet(candidate) and value.istitle() and naming.description and value not in naming.description
    gives_name = (candidate.topic == Topic.NAME or names_pet) and 0 < len(value) <= MAX_MENTION_CHARS
    if not gives_name:
        return naming
    if naming.name and not naming.description and candidate.cue != Cue.CORRECTION:
        # What looked like a name was the sort of animal.
        is_a_sort = candidate.about == About.PET and value not in naming.name
        return Naming(naming.name, value, about=About.PET) if is_a_sort else naming
    return replace(naming, name=value)


def _is_of_a_pet(candidate: Candidate) -> bool:
    return candidate.topic == Topic.PET and candidate.about == About.PET


def _matching(
    candidate: Candidate, naming: Naming, known: dict[Entity, KnownEntity], in_chat: Sequence[tuple[int, Entity]]
) -> list[UUID]:
    is_arrival = candidate.cue == Cue.CHANGE and (candidate.topic, candidate.about) in (
        (Topic.PET, About.PET),
        (Topic.FAMILY, About.CHILD),
    )
    if is_arrival and not any(distance == 1 for distance, _ in in_chat):
        naming = Naming(name=naming.name)
    elif candidate.cue == Cue.CORRECTION and candidate.topic == Topic.NAME and naming.description:
        naming = replace(naming, name="")
    entities = same_entities(naming, list(known.values()), [one.pk for distance, one in in_chat if distance])
    if not entities:
        # Whoever it is, the very same words are about them again.
        again = Family.objects.filter(entity__in=known, current_revision__text__iexact=candidate.text)
        entities = list(filter(None, again.order_by("-last_seen_at").values_list("entity", flat=True)[:1]))
    if entities or naming.description or not naming.name:
        return entities
    # "I have a tortoise named Gary" may have given an entity whose name was not marked.
    unnamed = [entity for entity, one in known.items() if not one.names]
    if (candidate.topic, candidate.value) == (Topic.NAME, naming.name):
        # In "she is called Ana", the name is marked, and the pronoun says whose it is.
        just_now = {entity for distance, entity in in_chat if 0 < distance <= JUST_NOW}
        if len(just_now) == 1 and just_now <= set(unnamed):
            return [just_now.pop().pk]
    introductions = Family.objects.recallable().filter(
        Q(topic=Topic.PET, about=About.PET) | Q(topic=Topic.FAMILY, about=About.CHILD), entity__in=unnamed
    )
    rows = introductions.values_list("entity", "current_revision__text")
    introduced = {pk for pk, text in rows if place_of(naming.name, text) >= 0}
    return list(introduced) if len(introduced) == 1 else []


def _meant_by_pronoun(
    candidate: Candidate, known: Sequence[Entity], in_chat: Sequence[tuple[int, Entity]]
) -> list[UUID] | None:
    """The one just spoken of, or the last who fits the extractor's class. None where it is the speaker after all.

    For a pronoun that class is a guess, so it only chooses among those just spoken of.
    """
    is_tie, says_my = candidate.topic in TIES, FIRST_PERSON.search(fold(candidate.text))
    if is_tie and says_my:
        return None
    # A statement with "my" in it may have a mention that was not marked.
    reach = 0 if says_my else JUST_NOW
    nearest = [entity for distance, entity in in_chat if distance == in_chat[0][0] and distance <= reach]
    fitting = [one for one in nearest or [entity for _, entity in in_chat] if one.about == candidate.about]
    if meant := fitting or nearest:
        return [meant[0].pk]
    # What an application states has no chat around it, so without a mention the class means little.
    if is_tie or (candidate.observation and candidate.observation.form != Form.MESSAGES):
        return None
    alike = [entity.pk for entity in known if entity.about == candidate.about]
    is_clear = candidate.about == About.PARTNER or (candidate.about == About.PET and len(alike) == 1)
    return alike[:1] if is_clear else []


def _spoken_of(candidate: Candidate, known: Sequence[Entity]) -> Iterator[tuple[int, Entity]]:
    """The entities that the statement and the words before it name or tell of, the nearest first, with the distance."""
    observation = candidate.observation
    if observation is None or not known:
        return
    before = observation.part(candidate.part).text[: candidate.start]
    turns = [(0, observation.pk, -1, candidate.text), (1, observation.pk, candidate.part, before)]
    distance = JUST_NOW
    for one in messages_before(observation, candidate.part)[:PRONOUN_REACH]:
        turns.append((distance, one.observation_id, one.number, one.part.text))
        distance += one.part.role is Role.USER

    cited = Evidence.objects.filter(observation__in={turn[1] for turn in turns}, revision__family__entity__in=known)
    told = {row[:3]: row[3] for row in cited.values_list("observation", "part", "revision__family__entity", "start")}
    people = [entity for entity in known if entity.kind != EntityKind.ORGANISATION]
    for distance, pk, part, text in turns:
        places = _places_in(text[-TURN_CHARS:], people)
        if not distance:
            # Further on in the statement, a name is not whom it is about: "she adores Theo".
            places = {entity: place for entity, place in places.items() if place <= OPENING_CHARS}
        places |= {entity: told[pk, part, entity.pk] for entity in people if (pk, part, entity.pk) in told}
        yield from ((distance, entity) for entity in sorted(places, key=places.__getitem__, reverse=True))


def _places_in(text: str, entities: Sequence[Entity]) -> dict[Entity, int]:
    """Where the text last refers to each. "My sister" refers to neither of two, and "a friend" to none."""
    held = set(terms(text))
    described = [entity for entity in entities if holds_key(held, entity.description_keys)]
    relations = Counter(entity.relation for entity in described)
    found = [entity for entity in described if relations[entity.relation] == 1 and entity.relation not in INDEFINITE]
    found += [entity for entity in entities if holds_key(held, entity.name_keys)]
    return {entity: max((place_of(alias, text) for alias in entity.aliases), default=-1) for entity in found}
