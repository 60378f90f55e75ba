"""The numbers and names in a text. Models overlook them, so code compares them. Pure."""

import re
from collections.abc import Mapping

from memories.text.numbers import with_digits
from memories.text.terms import fold, terms

_NUMBER = re.compile(r"\d+(?:[.:]\d+)?")
# A capitalised word that does not open its sentence; and a Latin word amid Chinese.
_NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-ÖØ-Þ][\w-]+|(?<=[\u4e00-\u9fff])[A-Za-z][A-Za-z0-9-]+")
_CHINESE_WEEKDAY = re.compile("(?:周|週|星期|礼拜)[日天]")
_PAUSE = re.compile(
    r"\b(?:paus(?:e|ed|ing)|temporar(?:y|ily)|until|till|on hold|a break from|(?:before|ahead of) (?:my|the)"
    r"|for (?:now|a bit|a while|a month|the weekend|the time being)|for (?:\w+ ){1,3}(?:hour|day|week)s?)\b"
    r"|[暂暫][停时時]|先停|停[药藥用]?了?[几幾两兩半\d一三四五六七八九十]+[个個]?(?:[天周週月]|星期)"
)
_AND = re.compile(r" (?:and|or|&|\+|y|e|et|und|en|и|dan|và|ve) |[、和与與及跟]", re.IGNORECASE)


def numbers_in(text: str) -> frozenset[str]:
    """As digits, whether they were written so or in English or Chinese words."""
    return frozenset(_NUMBER.findall(with_digits(_CHINESE_WEEKDAY.sub("周七", fold(text)))))


def names_in(text: str) -> frozenset[str]:
    """As search terms."""
    return frozenset(terms(" ".join(_NAME.findall(text))))


def speaks_of_a_pause(text: str) -> bool:
    """In English or Chinese: "off it until the operation", "stopped for two days"."""
    return bool(_PAUSE.search(fold(text)))


def names_part_of_list(listed: str, text: str) -> bool:
    """Whether the first is a list, such as "fish and soy", and the text names some of its items but not all."""
    if not _AND.search(listed):
        return False
    items = [set(terms(item)) for item in re.split("[,，]", _AND.sub(",", listed))]
    named = [not item.isdisjoint(terms(text)) for item in items if item]
    return any(named) and not all(named)


def values_in(text: str, by_topic: Mapping[str, str]) -> dict[str, str]:
    """Those whose words the text has. A value must not outlast the words that it was copied from."""
    return {topic: words for topic, words in by_topic.items() if words in text}
