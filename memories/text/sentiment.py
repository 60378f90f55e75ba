"""A sentiment score from word lists, with negation and emphasis."""

import math
import re
from collections.abc import Iterator

from memories.text.lexicon import en, zh
from memories.text.terms import fold, stem

_EMPHASIS = 1.5
# "Not happy" is unhappy, but "not bad" is only mildly good.
_NEGATED_POSITIVE, _NEGATED_NEGATIVE = -0.8, 0.4
_ENGLISH_REACH_WORDS, _CHINESE_REACH_CHARS = 3, 4
_SATURATION = 2.0

_CLAUSE_BREAK = re.compile(r"[,.;:!?。、\n]|\bbut\b|但是|可是|不过")
_ENGLISH_WORD = re.compile(r"[a-z']{1,30}")
_ENGLISH = {stem(word): 1.0 for word in en.POSITIVE} | {stem(word): -1.0 for word in en.NEGATIVE}
_CHINESE = dict.fromkeys(zh.POSITIVE, 1.0) | dict.fromkeys(zh.NEGATIVE, -1.0)
_CHINESE_WORD = re.compile("|".join(sorted(_CHINESE, key=len, reverse=True)))
_CHINESE_NEGATION = re.compile("|".join(zh.NEGATIONS))
_FALSE_NEGATION = re.compile("|".join(zh.FALSE_NEGATIONS))


def sentiment(text: str) -> float:
    """From -1 to 1; 0 for a text with no feeling in it."""
    clauses = _CLAUSE_BREAK.split(fold(text))
    return math.tanh(sum(sum(_english(clause)) + sum(_chinese(clause)) for clause in clauses) / _SATURATION)


def _english(clause: str) -> Iterator[float]:
    words = _ENGLISH_WORD.findall(clause)
    for index, word in enumerate(words):
        before = words[max(0, index - _ENGLISH_REACH_WORDS) : index]
        likes = word in {"likes", "liked"} or (word == "like" and bool(before) and before[-1] in en.LIKERS)
        if value := 1.0 if likes else _ENGLISH.get(stem(word), 0.0):
            negated = any(other in en.NEGATIONS or other.endswith("n't") for other in before)
            yield _weighed(value, negated=negated, stressed=not en.INTENSIFIERS.isdisjoint(before))


def _chinese(clause: str) -> Iterator[float]:
    previous_end = 0
    for found in _CHINESE_WORD.finditer(clause):
        before = clause[max(previous_end, found.start() - _CHINESE_REACH_CHARS) : found.start()]
        previous_end = found.end()
        negated = len(_CHINESE_NEGATION.findall(_FALSE_NEGATION.sub("", before))) % 2 == 1
        yield _weighed(_CHINESE[found[0]], negated=negated, stressed=any(word in before for word in zh.INTENSIFIERS))


def _weighed(value: float, *, negated: bool, stressed: bool) -> float:
    if negated:
        return _NEGATED_POSITIVE if value > 0 else _NEGATED_NEGATIVE
    return value * _EMPHASIS if stressed else value
