"""Search terms and keywords. PostgreSQL cannot segment Chinese, so both languages are analysed here."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

import Stemmer

from memories.text.lexicon import en, zh
from memories.text.script import CJK

MAX_TERM_CHARS = 64
_LONGEST_CHINESE_KEYWORD = 4

_LETTERS = rf"[^\W_{CJK}]+"
_TOKEN = re.compile(rf"(?P<cjk>[{CJK}]+)|{_LETTERS}(?:['.\-_]{_LETTERS})*")
_JOINER = re.compile(r"['.\-_]")
_CLITIC = re.compile(r"'(?:s|m|d|re|ve|ll)$")
_ACCENT = re.compile("[\u0300-\u036f]")
_DIGIT = re.compile(r"\d")
_CHINESE_STOP = re.compile("|".join(sorted(zh.STOP_WORDS | zh.STOP_CHARACTERS, key=lambda word: (-len(word), word))))


def fold(text: str) -> str:
    """One spelling for what differs only in width, case, accent or the shape of its apostrophe."""
    if text.isascii():
        return text.lower()
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold()))
    return unicodedata.normalize("NFKC", plain).replace("’", "'")


def terms(text: str) -> list[str]:
    """Stems of words, whole codes, and single characters and pairs of Chinese; with repeats."""
    found: list[str] = []
    for token in _TOKEN.finditer(fold(text)):
        if token["cjk"]:
            found += _grams(token[0])
        else:
            found += [stem(word[:MAX_TERM_CHARS]) for word in _words(token[0])]
    return found


def keywords(text: str, limit: int = 8) -> list[str]:
    """The most informative words, folded but not stemmed: repeated words, then names and codes, then long words."""
    names = {fold(name) for name in re.findall(r"(?<=[a-z,] )[A-Z]\w+", text)}
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for token in _TOKEN.finditer(fold(text)):
        for word in _chinese_words(token[0]) if token["cjk"] else _words(token[0]):
            if len(word) > 1 or token["cjk"]:
                term = stem(word[:MAX_TERM_CHARS])
                spellings.setdefault(term, word[:MAX_TERM_CHARS])
                counts[term] += 1

    def weight(term: str) -> tuple[int, int]:
        word = spellings[term]
        return counts[term] + (word in names or bool(_DIGIT.search(word))), len(word.encode())

    return [spellings[term] for term in sorted(counts, key=weight, reverse=True)[:limit]]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The stem of a folded word. A code is its own stem."""
    if not (word.isascii() and word.isalpha()):
        return word
    # A stemmer must not be shared between threads, and a new one costs microseconds.
    return str(Stemmer.Stemmer("english", 0).stemWord(en.BASE_FORMS.get(word, word)))


def _words(token: str) -> list[str]:
    if token.isalnum():
        return [] if token in en.STOP_WORDS else [token]
    if token.endswith("n't"):
        return []
    pieces = _JOINER.split(token := _CLITIC.sub("", token))
    words = [piece for piece in pieces if piece not in en.STOP_WORDS]
    if len(pieces) > 1 and _DIGIT.search(token):
        # K-204 is also found as K204; 3.5 keeps its point, or it would be 35.
        words.append(token.replace("-", "").replace("_", ""))
    return words


def _grams(run: str) -> Iterator[str]:
    for index, character in enumerate(run):
        if character not in zh.STOP_CHARACTERS:
            yield character
        pair = run[index : index + 2]
        if len(pair) == 2 and pair not in zh.STOP_WORDS and not zh.STOP_CHARACTERS.issuperset(pair):
            yield pair


def _chinese_words(run: str) -> Iterator[str]:
    """What lies between function words. With no dictionary, a long stretch is read as words of two characters."""
    for stretch in _CHINESE_STOP.split(run):
        while len(stretch) > _LONGEST_CHINESE_KEYWORD:
            yield stretch[:2]
            stretch = stretch[2:]
        if stretch:
            yield stretch
