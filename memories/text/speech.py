"""Detects filler and questions."""

import re

from memories.text.lexicon import en, zh
from memories.text.terms import fold

_LONGEST_FILLER_CHARS = 80

_WORD = re.compile(r"[\w']+")
_STRETCHED = re.compile(r"([a-z])\1{2,}")
_LAUGHTER = re.compile(r"\b(?:h[ae]){2,}h?\b")
_FILLERS = frozenset(phrase.replace(" ", "").replace("'", "") for phrase in (*en.FILLER, *zh.FILLER))
_LONGEST_PHRASE = max(map(len, _FILLERS))
_CLAUSE_BREAK = re.compile("[,;]")
_CLOSERS = " \t\r\n\"'”’)」』】*_~"


def is_filler(text: str) -> bool:
    """Whether the text is nothing but greetings, thanks, assent, laughter and punctuation."""
    if len(text) > _LONGEST_FILLER_CHARS:
        return _WORD.search(text) is None
    plain = _LAUGHTER.sub("haha", _STRETCHED.sub(r"\1", fold(text))).replace("'", "")
    # English phrases end where words do; Chinese ones may end at any character.
    units = re.findall(r"[a-z0-9]+|[^\W_]", plain)
    reached = {0}
    for start in range(len(units)):
        if start in reached:
            ends = range(start + 1, min(len(units), start + _LONGEST_PHRASE) + 1)
            reached.update(end for end in ends if "".join(units[start:end]) in _FILLERS)
    return len(units) in reached


def is_question(sentence: str) -> bool:
    """Whether the sentence asks, by its mark or, since chat often omits the mark, by its form."""
    plain = fold(sentence).rstrip(_CLOSERS)
    if re.search(r"\?[^\w]*$", plain[-12:]):
        return True
    if plain.endswith("!"):
        return False
    return _asks_in_english(_WORD.findall(plain[:80])) or _asks_in_chinese(plain.rstrip("。."))


def _asks_in_english(words: list[str]) -> bool:
    if len(words) < 3:
        return False
    first, second, third = words[:3]
    if first.removesuffix("'s") in en.QUESTION_WORDS:
        asks_amount = first == "how" and second in {"many", "much", "long", "often", "about"}
        names_thing = first in {"what", "which"} and second not in en.SUBJECTS and third in en.AUXILIARIES
        return first.endswith("'s") or second in en.AUXILIARIES or asks_amount or names_thing
    if first in {"do", "don't", "have", "had"}:
        # These also open orders and conditions: "Do it now", "Had I known".
        return first != "had" and second in {"i", "you", "we", "they"}
    return first in en.AUXILIARIES and (second in en.SUBJECTS or second in {"my", "your", "this", "that"})


def _asks_in_chinese(plain: str) -> bool:
    clause = _CLAUSE_BREAK.split(plain)[-1]
    if clause.endswith(("吗", "嗎")):
        return True
    if any(word in clause for word in zh.NOT_ASKING):
        return False
    return clause.endswith(zh.QUESTION_ENDINGS) or any(word in clause for word in zh.QUESTION_WORDS)
