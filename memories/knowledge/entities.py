"""Writing entities. Each function runs under the subject's lock."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from uuid import UUID, uuid4

from django.db.models import F, Q, QuerySet

from memories.knowledge.naming import Naming, holds_key, key_of, names_among, place_of
from memories.models import Entity, Evidence, Family, Mention
from memories.models.family import FamilyQuerySet
from memories.text.terms import fold, terms
from memories.vocabulary import About, Decision, EntityKind

MAX_ALIASES = 32
MAX_ORGANISATION_CHARS = 100
# The relations in a mention of an organisation: the speaker's own employer, and any other.
EMPLOYER, ORGANISATION = "employer", "organisation"
# What a speaker took back holds for no time at all.
NEVER_TRUE = Q(
    valid_until__lte=F("valid_from"),
    current_revision__corrects__isnull=False,
    current_revision__decision=Decision.REVISION,
)
NAMING_FIELDS = ("description", "name", "relation", "about")


@dataclass(frozen=True)
class Referent:
    """Whom a statement is about."""

    naming: Naming
    # The known entity; several, where the statement shows them to be one; none, where it is new.
    entities: Sequence[UUID] = ()
    # The words that have been used for it.
    aliases: Sequence[str] = ()


def attach(family: Family, referent: Referent) -> None:
    """Make the saved family a fact about the referent. The caller then recomputes its state."""
    entity, *same = referent.entities or [uuid4()]
    Entity.objects.get_or_create(pk=entity, subject_id=family.subject_id)
    fold_into(entity, same)
    family.entity_id = entity
    if referent.naming.description or referent.naming.name:
        _mention(family, entity, referent.naming)


def attach_organisations(family: Family, text: str, employer: str) -> None:
    """Link the fact to the known organisations that it names. An employer that is not among them is a new one."""
    held = set(terms(text))
    known = Entity.objects.filter(subject=family.subject_id, speaker=family.speaker, kind=EntityKind.ORGANISATION)
    named = [one for one in known.filter(terms__overlap=list(held)) if holds_key(held, one.name_keys)] if held else []
    found = {one.pk: alias for one in named for alias in one.aliases if place_of(alias, text) >= 0}
    if key_of(employer) and len(employer) <= MAX_ORGANISATION_CHARS:
        same = next((one for one in named if key_of(employer) in one.name_keys), None)
        entity = same or Entity.objects.create(subject_id=family.subject_id)
        _mention(family, entity.pk, Naming(name=employer, relation=ORGANISATION if family.entity_id else EMPLOYER))
        found.pop(entity.pk, None)
    for pk, alias in found.items():
        _mention(family, pk, Naming(name=alias, relation=ORGANISATION))


def fold_into(entity: UUID, others: Collection[UUID]) -> None:
    if others:
        Family.objects.filter(entity__in=others).update(entity=entity)
        Mention.objects.filter(entity__in=others).update(entity=entity)
        Entity.objects.filter(pk__in=others).delete()


def entities_of(families: Collection[UUID] | QuerySet[Family]) -> set[UUID]:
    """Those that the facts are about or mention."""
    about = Entity.objects.filter(facts__in=families).values_list("pk")
    return {pk for (pk,) in about.union(Mention.objects.filter(family__in=families).values_list("entity"))}


def facts_of(entity: Entity) -> FamilyQuerySet:
    """The facts about it, and those that mention it in words that were not corrected."""
    theirs = Q(entity=entity) | Q(pk__in=entity.mentions.filter(retracted=False).values("family"))
    return Family.objects.filter(theirs, subject=entity.subject_id)


def follow_fact(family: Family, was_about: UUID | None) -> None:
    """After a change to a fact: drop the mentions whose words it has lost, and refresh its entities."""
    mentions = list(family.mentions.all())
    if mentions:
        corrected = set(family.revisions.values_list("corrects", flat=True))
        texts = set(family.revisions.values_list("number", "text"))
        texts.update(Evidence.objects.filter(revision__family=family).values_list("revision__number", "quote"))
        for mention in mentions:
            words = [fold(part) for part in (mention.description, mention.name) if part]
            holders = {number for number, text in texts if all(part in fold(text) for part in words)}
            if not holders:
                mention.delete()
            elif mention.retracted != (holders <= corrected):
                mention.retracted = not mention.retracted
                mention.save(update_fields=["retracted"])
    refresh(filter(None, {family.entity_id, was_about, *(mention.entity_id for mention in mentions)}))


def refresh(entities: Iterable[UUID]) -> None:
    """Derive each entity from its facts and mentions, or delete it if it has none."""
    for entity in Entity.objects.filter(pk__in=list(entities)):
        facts = facts_of(entity)
        # A corrected mention keeps it, hidden, since the correction may be reverted.
        ever = facts | Family.objects.filter(subject=entity.subject_id, pk__in=entity.mentions.values("family"))
        if (first := ever.order_by("created_at").values_list("created_at", "speaker", "about").first()) is None:
            entity.delete()
            continue
        entity.created_at, entity.speaker, first_class = first
        live = facts.filter(deleting=False, forgotten_at=None, merged_into__forgotten_at=None).exclude(NEVER_TRUE)
        rows = list(live.order_by("created_at", "pk").values_list("pk", "about"))
        mentions = entity.mentions.filter(family__in=live, retracted=False).order_by("pk")
        namings = [Naming(*row) for row in mentions.values_list(*NAMING_FIELDS)]
        _describe(entity, namings, [about for _, about in rows] or [first_class])

        episodes = Evidence.objects.filter(revision__family__in=live).values_list("episode", flat=True).distinct()
        ids = {pk for pk, _ in rows}.union(filter(None, episodes))
        entity.memory_ids, entity.hidden = b"".join(sorted(pk.bytes for pk in ids)), not rows
        entity.speaker = entity.speaker if rows else ""
        entity.save()


def _mention(family: Family, entity: UUID, naming: Naming) -> None:
    fields = {"subject_id": family.subject_id, "family": family, "entity_id": entity, **asdict(naming)}
    if not Mention.objects.filter(**fields).exists():
        Mention.objects.create(**fields)


def _describe(entity: Entity, namings: Sequence[Naming], classes: Sequence[str]) -> None:
    """The latest name and relation count, since a girlfriend may have become a wife."""
    names = _distinct(names_among(namings))
    descriptions = _distinct(naming.description for naming in namings)
    related = [naming for naming in namings if naming.about]
    likeliest = Counter(classes).most_common(1)[0][0]
    if related:
        latest = next((naming for naming in reversed(related) if naming.relation), related[-1])
        entity.relation, entity.about = latest.relation or latest.about, latest.about
    else:
        # The extractor's class for a lone name is a guess; for a pronoun it is all there is.
        entity.relation = entity.about = "" if names else likeliest

    if organisational := {naming.relation for naming in namings} & {EMPLOYER, ORGANISATION}:
        entity.kind, entity.about = EntityKind.ORGANISATION, ""
        entity.relation = EMPLOYER if EMPLOYER in organisational else ""
    else:
        entity.kind = EntityKind.PET if (entity.about or likeliest) == About.PET else EntityKind.PERSON
    entity.name = max(names, key=len) if names else descriptions[-1] if descriptions else entity.relation
    entity.aliases = _distinct([*names, *descriptions, *(naming.name for naming in namings)])[:MAX_ALIASES]

    first_names = [name.split()[0] for name in names if entity.kind != EntityKind.ORGANISATION]
    # In most languages the first of two words is an article or a possessive, which a query may change.
    nouns = [words[1] for words in map(str.split, descriptions) if len(words) == 2]
    relations = [naming.relation for naming in related]
    entity.name_keys = _distinct(map(key_of, [*names, *first_names]))[:MAX_ALIASES]
    entity.description_keys = _distinct(map(key_of, [*descriptions, *nouns, *relations]))[:MAX_ALIASES]
    entity.terms = sorted({term for key in entity.name_keys + entity.description_keys for term in key.split()})


def _distinct(texts: Iterable[str]) -> list[str]:
    """Each in its first spelling."""
    spellings: dict[str, str] = {}
    for text in filter(None, texts):
        spellings.setdefault(fold(text), text)
    return list(spellings.values())
