"""Which of an assistant's sentences give back what it was told. Pure."""

import re
from collections.abc import Iterator

from memories.formation.identity.claims import LIGHT_WORDS, read_claim
from memories.language.script import CJK
from memories.language.sentences import split_sentences
from memories.language.spans import Span
from memories.language.terms import terms

# Nothing marks a name in Chinese, so three characters in a row count as one.
PAIRS_IN_A_NAME = 2

# A shorter number may as well count the items of a list.
_CODE = re.compile(r"(?=.*\d).{3}")
_CHINESE_PAIR = re.compile(f"[{CJK}]{{2}}")
_YOU = re.compile(r"\byour?\b|[你您]", re.IGNORECASE)
_SAY_LITTLE = LIGHT_WORDS.union(terms("like love enjoy prefer hate want 喜欢 爱 讨厌 想"))


def echoes_in_reply(fact: str, reply: str) -> Iterator[Span]:
    """In the answer to the fact, one of its names or numbers is enough, or half of its telling words."""
    telling, names = set(terms(fact)) - _SAY_LITTLE, read_claim(fact).names
    # A Chinese name is known by its characters.
    marks = {term for term in telling if _CODE.match(term) or (len(term) > 1 and (term in names or set(term) <= names))}
    for sentence in split_sentences(reply):
        shared = telling & _terms_as_told(sentence.of(reply))
        pairs = sum(1 for term in shared if _CHINESE_PAIR.fullmatch(term))
        if shared & marks or pairs >= PAIRS_IN_A_NAME or (shared and 2 * len(shared) >= len(telling)):
            yield sentence


def echoes_elsewhere(fact: str, speaker: str, text: str) -> Iterator[Span]:
    """A sentence must have all of the fact's words, and say "you" or, where the speaker has a name, that name."""
    wanted, addressed = set(terms(fact)), _name(speaker) if speaker else _YOU
    for sentence in split_sentences(text) if len(wanted) > 1 else ():
        if addressed.search(words := sentence.of(text)) and wanted <= _terms_as_told(words):
            yield sentence


def mentions(speaker: str, text: str) -> Iterator[Span]:
    """The sentences that name the speaker. One character, or a number, names nobody."""
    if len(speaker) > 1 and not speaker.isdigit():
        yield from (sentence for sentence in split_sentences(text) if _name(speaker).search(sentence.of(text)))


def _name(speaker: str) -> re.Pattern[str]:
    """Chinese sets no space around a name."""
    return re.compile(rf"(?<![^\W{CJK}]){re.escape(speaker)}(?![^\W{CJK}])")


def _terms_as_told(sentence: str) -> set[str]:
    """A Chinese term may include the pronoun."""
    return set(terms(re.sub("[你您]", "我", sentence)))
