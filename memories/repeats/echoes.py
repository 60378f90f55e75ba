"""Finding the assistant's sentences that repeat what a user said. Pure functions."""

import re
from collections.abc import Iterator

from memories.text.details import names_in
from memories.text.script import CJK
from memories.text.sentences import split_sentences
from memories.text.spans import Span
from memories.text.terms import terms

# No capital marks a name in Chinese, so three characters in a row count as one.
PAIRS_IN_A_NAME = 2

# A shorter number may as well count the items of a list.
_CODE = re.compile(r"(?=.*\d).{3}")
_CHINESE_PAIR = re.compile(f"[{CJK}]{{2}}")
# A shorter name is known only where it is given as one.
_CALLED = re.compile(f"(?:叫做?|名字是)([{CJK}]{{2}})(?![{CJK}])")
_YOU = re.compile(r"\byour?\b|[你您]", re.IGNORECASE)
# Words that many facts share, so that finding them in a reply shows no echo.
_COMMON_TERMS = frozenset(
    terms(
        "have play drink eat use work live member membership sing attend take ride drive learn study subscribe "
        "subscription year old like love enjoy prefer hate want "
        "有 养 喝 吃 抽 用 玩 打 开 骑 学 工 作 住 成 员 参 加 职 业 会 家 喜欢 爱 讨厌 想"
    )
)


def distinctive_terms(text: str) -> set[str]:
    return set(terms(text)) - _COMMON_TERMS


def sentences_with(words: set[str], text: str) -> Iterator[Span]:
    """The sentences that contain any of these terms."""
    return (sentence for sentence in split_sentences(text) if words & _first_person_terms(sentence.of(text)))


def echoes_in_reply(fact: str, reply: str) -> Iterator[Span]:
    """The sentences of a direct reply that have one of the fact's names or numbers, or half its distinctive terms."""
    distinctive, names = distinctive_terms(fact), names_in(fact).union(_CALLED.findall(fact))
    marks = {term for term in distinctive if _CODE.match(term) or (len(term) > 1 and term in names)}
    for sentence in split_sentences(reply):
        shared = distinctive & _first_person_terms(sentence.of(reply))
        pairs = sum(1 for term in shared if _CHINESE_PAIR.fullmatch(term))
        if shared & marks or pairs >= PAIRS_IN_A_NAME or (shared and 2 * len(shared) >= len(distinctive)):
            yield sentence


def echoes_elsewhere(fact: str, speaker: str, text: str) -> Iterator[Span]:
    """The sentences that have all of the fact's terms and address its speaker, by name or else as "you"."""
    wanted, addressed = set(terms(fact)), _name(speaker) if speaker else _YOU
    for sentence in split_sentences(text) if len(wanted) > 1 else ():
        if addressed.search(words := sentence.of(text)) and wanted <= _first_person_terms(words):
            yield sentence


def mentions(speaker: str, text: str) -> Iterator[Span]:
    """The sentences that name the speaker. One character, or a number, names nobody."""
    if len(speaker) > 1 and not speaker.isdigit():
        yield from (sentence for sentence in split_sentences(text) if _name(speaker).search(sentence.of(text)))


def _name(speaker: str) -> re.Pattern[str]:
    """A pattern for the name as a whole word. Chinese characters may adjoin it."""
    return re.compile(rf"(?<![^\W{CJK}]){re.escape(speaker)}(?![^\W{CJK}])")


def _first_person_terms(sentence: str) -> set[str]:
    """The sentence's terms with the Chinese "you" changed to "I", since a term may include the pronoun."""
    return set(terms(re.sub("[你您]", "我", sentence)))
