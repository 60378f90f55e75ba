"""Reading a mention: the embedder says which of its words give a relation, and the rest is a name."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from memories.inference.embedder import Vectors, get_embedder
from memories.knowledge.naming import Naming
from memories.search.active_model import active_name, baseline_of
from memories.text.intent import FIRST_PERSON
from memories.text.script import CJK
from memories.text.terms import fold, terms
from memories.vocabulary import About

# The labels of a zero-shot classification. A multilingual embedder finds them in any of its languages.
RELATIONS = {
    About.PARTNER: ("husband", "wife", "boyfriend", "girlfriend"),
    About.CHILD: ("son", "daughter", "child"),
    About.PARENT: ("mother", "father", "parents"),
    About.SIBLING: ("sister", "brother"),
    About.RELATIVE: ("grandmother", "grandfather", "grandson", "granddaughter", "aunt", "uncle", "cousin"),
    About.FRIEND: ("friend", "roommate"),
    About.COLLEAGUE: ("colleague", "boss"),
    About.PET: ("dog", "cat", "rabbit", "horse", "bird"),
    About.OTHER: ("neighbour", "landlord"),
}
# Cosines, on a scale where unrelated texts are at 0: from here words are a relation of some sort, and that very one.
DESCRIBES_FROM, RELATION_FROM = 0.68, 0.865
# By this much "her husband" is closer than "my husband" where it is somebody else's.
ANOTHERS_BY = 0.08
# Few call their parents by name, so a word that the extractor takes for a parent need be less like "father".
PARENT_BONUS = 0.13
MAX_MENTION_CHARS = 100
MAX_CUTS, MAX_WORDS_SEARCHED = 8, 40
LONGEST_UNSPACED_NAME = 4

_LABELS = [(label, about) for about, labels in RELATIONS.items() for label in labels]
_OWNERS = ("my ", "", "her ", "his ")
_UNIT = re.compile(rf"[{CJK}]|[^\s,，、()（）{CJK}]+")
_UNSPACED = re.compile(f"[{CJK}]")
_WORD = re.compile(r"\w[\w'’-]*")
# Without spaces, a relation is sought only after "my".
_RELATION_WORD = re.compile(rf"(?<![\w'’])[^\W\d{CJK}]+|我[{CJK}]{{1,2}}")
_POSSESSIVE = re.compile(r"['’]s\b|(?<=[^我们們])的")
_NAME_FIRST = re.compile(r"(?P<name>[^,，(（]+?) ?[,，(（] ?(?P<rest>.+)")
_EDGES = ' \t\r\n,，、:：()（）"“”'


def read_mention(words: str, about: About, known_descriptions: Collection[str] = ()) -> Naming:
    """`about` is the extractor's class, which for a lone name is only a guess."""
    words = re.sub(r"['’]s?$", "", words.strip(_EDGES))
    if len(words) > MAX_MENTION_CHARS or not terms(words):
        return Naming()
    if (first := _NAME_FIRST.fullmatch(words)) and not _is_phrase(first["name"]):
        described = read_mention(first["rest"], about, known_descriptions)
        if described.description and not described.name:
            return replace(described, name=first["name"])
    cuts = [*_cuts(words)[:MAX_CUTS], len(words)]
    by_owner = _scores([words[:cut] for cut in cuts])
    scores = by_owner.max(axis=0).T
    if about is About.PARENT and len(cuts) == 1:
        scores = scores + PARENT_BONUS * np.array([its_class is About.PARENT for _, its_class in _LABELS])

    known = set(map(fold, known_descriptions))
    merits = [
        1.0 if fold(words[:cut]) in known else best * (best >= _least_score(words[:cut]))
        for cut, best in zip(cuts, scores.max(axis=1).tolist(), strict=True)
    ]
    chosen = max(range(len(cuts)), key=lambda place: (merits[place], place))
    if not merits[chosen]:
        return _without_relation(words, about)

    description, name = words[: cuts[chosen]], _name_in(words[cuts[chosen] :])
    number = int(scores[chosen].argmax())
    label, its_class = _LABELS[number]
    mine, bare, *anothers = by_owner[:, number, chosen]
    if _POSSESSIVE.search(description) or max(anothers) - max(mine, bare) >= ANOTHERS_BY:
        about = about if about in (About.RELATIVE, About.PET) else About.OTHER
    elif scores[chosen, number] >= RELATION_FROM:
        return Naming(description, name, "" if label == About.CHILD else label, its_class)
    return Naming(description, name, about=about)


def last_relation_in(text: str, begins_before: int) -> str:
    """The last word that is a relation, with the word before it where that makes it no less of one: "my mum"."""
    words = [word for word in _RELATION_WORD.finditer(text) if word.start() < begins_before][-MAX_WORDS_SEARCHED:]
    for before, word in reversed(list(pairwise([None, *words]))):
        if word and terms(word[0]) and _scores([word[0]]).max() >= RELATION_FROM:
            phrase = text[before.start() : word.end()] if before else word[0]
            is_whole = len(phrase.split()) == 2 and phrase.replace(" ", "").isalpha()
            return phrase if is_whole and _scores([phrase]).max() >= RELATION_FROM else word[0]
    return ""


def _scores(texts: Sequence[str]) -> Vectors:
    """By owner, label and text."""
    model = active_name()
    cosines = _labels(model) @ get_embedder(model).embed(texts).T
    scores: Vectors = ((cosines - baseline_of(model)) / (1 - baseline_of(model))).astype(np.float32)
    return scores


def _cuts(words: str) -> list[int]:
    """Where a description may end and a name begin: between two content words."""
    units = list(_UNIT.finditer(words))
    return [
        unit.end()
        for unit, following in pairwise(units)
        if terms(unit[0])
        and not _POSSESSIVE.search(unit[0])
        and (terms(following[0]) or following[0].istitle())
        and len(words[following.start() :]) > 1
    ]


def _least_score(words: str) -> float:
    """To an embedder, many a short name looks much like "son"."""
    return DESCRIBES_FROM if _is_phrase(words) else RELATION_FROM


def _is_phrase(words: str) -> bool:
    if FIRST_PERSON.search(fold(words)):
        return True
    if _UNSPACED.search(words):
        return len(words) > LONGEST_UNSPACED_NAME
    return len(words.split()) > 1 and not words.istitle()


def _without_relation(words: str, about: About) -> Naming:
    if not _is_phrase(words):
        return Naming(name=words)
    *first, last = words.split()
    if len(first) > 1 and last.istitle() and terms(first[-1]):
        return Naming(" ".join(first), last, about=about)
    return Naming(words, about=about)


def _name_in(rest: str) -> str:
    """Of "named Miso" or "called miso", the last word."""
    rest = rest.strip(_EDGES)
    words = list(_WORD.finditer(rest))
    start = next((word.start() for word in words if word[0][0].isupper()), words[-1].start() if words else 0)
    return rest[start:]


@cache
def _labels(model: str) -> Vectors:
    """By owner, then by label."""
    return np.stack([get_embedder(model).embed([owner + label for label, _ in _LABELS]) for owner in _OWNERS])
