"""How a fact refers to somebody, and whether two such references can be to the same one. Pure."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from memories.text.lexicon import zh
from memories.text.script import CJK
from memories.text.terms import fold, terms
from memories.vocabulary import About

# Of these a speaker has one, whatever they call them.
ONE_EACH = frozenset({"mother", "father", "husband", "wife", "boyfriend", "girlfriend"})
# And of these so many that "my friend" need not be the one from another chat.
INDEFINITE = frozenset({"friend", "colleague", "neighbour", "cousin"})
# A girlfriend may become a wife.
_GENDERS = {"husband": "he", "boyfriend": "he", "wife": "she", "girlfriend": "she"}
_OUTSIDE_THE_FAMILY = frozenset({About.FRIEND, About.COLLEAGUE, About.OTHER})
_UNSPACED = re.compile(f"[{CJK}]")


@dataclass(frozen=True, slots=True)
class Naming:
    """The fields of a `Mention`."""

    description: str = ""
    name: str = ""
    relation: str = ""
    about: str = ""


@dataclass(frozen=True, slots=True)
class KnownEntity:
    id: UUID
    namings: Sequence[Naming]

    @property
    def descriptions(self) -> list[Naming]:
        return [naming for naming in self.namings if naming.description]

    @property
    def names(self) -> list[str]:
        return names_among(self.namings)


def names_among(namings: Sequence[Naming]) -> list[str]:
    """A lone word is read as a name, until a description shows that it is none: "gran" beside "my gran"."""
    described = [words_of(naming.description) for naming in namings if naming.description]
    return [
        naming.name
        for naming in namings
        if naming.name and not any(words_of(naming.name) == words for words in described)
    ]


def words_of(text: str) -> frozenset[str]:
    """Its content words; in a script without spaces, its characters."""
    return frozenset(term for term in terms(text) if len(term) == 1 or not _UNSPACED.match(term))


def key_of(text: str) -> str:
    """The terms that a text must have to hold these words, in whatever person they are said."""
    kept = (term for term in terms(text) if zh.STOP_CHARACTERS.isdisjoint(term))
    return " ".join(sorted(set(kept)))


def holds_key(text_terms: Collection[str], keys: Iterable[str]) -> bool:
    return any(all(term in text_terms for term in key.split()) for key in keys)


def place_of(words: str, text: str) -> int:
    """Where the text last has these whole words, or -1."""
    found = [match.start() for match in pattern_of(words).finditer(text)] if words else []
    return found[-1] if found else -1


def pattern_of(words: str) -> re.Pattern[str]:
    before = "" if _UNSPACED.match(words[0]) else rf"(?<![^\W{CJK}])"
    after = "" if _UNSPACED.match(words[-1]) else rf"(?![^\W{CJK}])"
    return re.compile(before + re.escape(words) + after, re.IGNORECASE)


def same_entities(naming: Naming, known: Sequence[KnownEntity], in_chat: Sequence[UUID]) -> list[UUID]:
    """The entity that the naming means, if that is clear; two, if it shows them to be one; else none.

    `known` has the latest first, and `in_chat` those that this chat has just spoken of.
    """
    described = [one for one in known if _is_described(naming, one, one.id in in_chat)]
    if not naming.name:
        chosen = _one_of(described, in_chat) or _one_of([one for one in described if not one.names], in_chat)
        return chosen or [one.id for one in described[:1] if naming.about == About.PARTNER]

    named = [one for one in known if _is_named(naming, one)]
    unnamed = _one_of([one for one in described if not one.names], in_chat)
    if not named:
        return unnamed
    chosen = (
        _one_of([one for one in named if one in described], in_chat)
        or _one_of(named, in_chat)
        or _one_of([one for one in named if not one.descriptions], in_chat)
    )
    has_description = any(one.descriptions for one in named if one.id in chosen)
    return chosen if has_description or not chosen else list(dict.fromkeys(chosen + unnamed))


def _one_of(entities: Sequence[KnownEntity], in_chat: Sequence[UUID]) -> list[UUID]:
    ids = [one.id for one in entities]
    return ids if len(ids) == 1 else [pk for pk in in_chat if pk in ids][:1]


def _is_named(naming: Naming, entity: KnownEntity) -> bool:
    relations = {_GENDERS.get(other.relation, other.relation) for other in entity.descriptions} - {""}
    if naming.relation and relations and _GENDERS.get(naming.relation, naming.relation) not in relations:
        return False
    if any(_same_name(naming.name, name) for name in entity.names):
        return True
    return not naming.description and any(
        _ends_with(other.description, naming.name) or words_of(other.description) == words_of(naming.name)
        for other in entity.descriptions
    )


def _same_name(one: str, other: str) -> bool:
    """In full, or one is the other without the family name."""
    short, long = sorted((fold(one), fold(other)), key=len)
    if _UNSPACED.match(long):
        return short == long or (len(short) > 1 and long.endswith(short))
    return long == short or long.startswith(f"{short} ")


def _ends_with(description: str, words: str) -> bool:
    return fold(description).endswith(fold(words)) and place_of(words, description) >= 0


def _is_described(naming: Naming, entity: KnownEntity, in_chat: bool) -> bool:
    if not (words := words_of(naming.description)):
        return False
    # A lone word that was taken for a name, such as "gran" before "my gran".
    if not entity.descriptions:
        return any(words == words_of(name) for name in entity.names)
    others = [other for other in entity.descriptions if other.about == naming.about]
    relations = {other.relation for other in others} - {""}
    if naming.relation in INDEFINITE and not in_chat:
        return False
    # The extractor may put the very same words in another class.
    if any(fold(other.description) == fold(naming.description) for other in entity.descriptions):
        return True
    if not others:
        return False
    if naming.about == About.PARTNER:
        return not (naming.relation and relations) or _GENDERS.get(naming.relation) in map(_GENDERS.get, relations)
    if naming.relation and relations and naming.relation not in relations:
        return False
    if naming.relation in ONE_EACH & relations or any(words == words_of(other.description) for other in others):
        return True
    if naming.about in _OUTSIDE_THE_FAMILY:
        return False
    # "My sister" may be "my older sister", but she is not "my younger sister".
    overlapping = [theirs for other in others if (theirs := words_of(other.description)) & words]
    if any(words < theirs or theirs < words for theirs in overlapping):
        return all(words < theirs or theirs < words for theirs in overlapping)
    # An embedder translates 姐 and 妹 alike.
    both_unspaced = _UNSPACED.search(naming.description) and any(_UNSPACED.search(one.description) for one in others)
    return naming.relation in relations and not both_unspaced and len(naming.description.split()) <= 2
