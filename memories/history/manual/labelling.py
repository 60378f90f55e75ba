"""Keeps a fact's type, topic and entities true to its text when an operator rewrites it."""

from collections import defaultdict
from dataclasses import dataclass

from memories.extraction.findings import Statement
from memories.extraction.local.statements import label_stated_fact
from memories.history.revising import stronger_type
from memories.knowledge.entities import NAMING_FIELDS, Referent, attach, attach_organisations
from memories.knowledge.mentions import read_mention
from memories.knowledge.naming import KnownEntity, Naming, place_of, same_entities
from memories.models import Family, Mention, Revision
from memories.text.terms import fold
from memories.vocabulary import OWN, EntityKind, FactType, Kind, Topic


@dataclass(frozen=True)
class Rewording:
    """How the models read a fact's text and the one that is to replace it."""

    before: str
    old: Statement
    new: Statement
    naming: Naming


def read_rewording(fact: Family, after: str) -> Rewording | None:
    """Call it before the lock is taken. None where there is nothing to relabel."""
    if fact.kind != Kind.SEMANTIC or fact.derived:
        return None
    stored = Family.objects.filter(subject=fact.subject_id, pk=fact.pk).values("current_revision")
    current = Revision.objects.filter(subject=fact.subject_id, pk__in=stored).first()
    if current is None:
        return None
    new = label_stated_fact(after)
    old = new if current.full_text == after else label_stated_fact(current.full_text)
    # The model found no statement in it.
    if not new.topic:
        return None
    naming = Naming() if new.about in OWN else read_mention(new.mention, new.about)
    return Rewording(current.full_text, old, new, naming)


def relabel(fact: Family, after: str, rewording: Rewording | None) -> Statement | None:
    """Change a label where the model reads the two texts differently, so that mending a typo changes none.

    After another change to the text since it was read, the labels are that one's, and all follow the new reading.
    A caller's own type or topic stays, except that safety wins. No edit takes safety away or makes a lasting fact a
    passing one: only an operator's choice of type does. Returns the model's reading of the new text.
    """
    if rewording is None:
        return None
    old, new = rewording.old, rewording.new
    is_overtaken = fact.current_revision.full_text != rewording.before
    if (is_overtaken or new.type != old.type) and (fact.type in list(FactType) or new.type is FactType.SAFETY):
        fact.type = stronger_type(new.type, fact.type)
    if not fact.topic or ((is_overtaken or new.topic != old.topic) and fact.topic in list(Topic)):
        fact.topic = new.topic
    if is_overtaken or new.about != old.about:
        fact.about = new.about
    # An earlier wording may have named them already, as after a revert.
    named = [one for one in fact.mentions.select_related("entity").order_by("pk") if _is_in(one, after)]
    if is_overtaken or (new.about in OWN, fold(new.mention)) != (old.about in OWN, fold(old.mention)):
        _attribute(fact, rewording, [one for one in named if one.entity.kind != EntityKind.ORGANISATION])
    is_new_employer = fact.topic == Topic.EMPLOYER and all(place_of(one.name, new.value) < 0 for one in named)
    attach_organisations(fact, after, new.value if is_new_employer else "")
    return new


def _is_in(mention: Mention, text: str) -> bool:
    return all(place_of(words, text) >= 0 for words in (mention.description, mention.name) if words)


def _attribute(fact: Family, rewording: Rewording, named: list[Mention]) -> None:
    """Make the fact about whomever its new words name. A pronoun names nobody else."""
    if rewording.new.about in OWN:
        fact.entity = None
    elif named:
        fact.entity = named[-1].entity
    elif (naming := rewording.naming) != Naming():
        attach(fact, Referent(naming, same_entities(naming, _known_to_speaker(fact), [])))


def _known_to_speaker(fact: Family) -> list[KnownEntity]:
    """The latest first."""
    theirs = Mention.objects.filter(subject=fact.subject_id, entity__speaker=fact.speaker, entity__hidden=False)
    live = theirs.filter(retracted=False, family__deleting=False, family__forgotten_at=None)
    namings = defaultdict(list)
    for pk, *fields in live.order_by("-pk").values_list("entity", *NAMING_FIELDS):
        namings[pk].append(Naming(*fields))
    return [KnownEntity(pk, own) for pk, own in namings.items()]
