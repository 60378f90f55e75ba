"""Rewrites number words as digits, so that code can compare the numbers in two texts."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_ENGLISH = (
    {word: value for value, word in enumerate(_SMALL.split())}
    | {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
    | {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
)
_TIMES = {"once": "1 times", "twice": "2 times"}
_ENGLISH_NUMBER = re.compile(
    rf"\b(?:(?P<tens>{_TENS.replace(' ', '|')})[- ](?=(?:{'|'.join(_SMALL.split()[1:10])})\b))?"
    rf"(?P<word>{'|'.join(_ENGLISH)})\b(?! of\b)"
)
_DIGITS = dict(zip("零一二三四五六七八九", range(10), strict=True)) | {"两": 2, "〇": 0}
_UNITS = {"十": 10, "百": 100, "千": 1000}
# 一 before a classifier is an article, and in 一直 or 一起 no number at all.
_CHINESE_ARTICLE = re.compile(r"(?<![十百千第周期])一(?=[个只名位条辆台家门种些直起定般样下点部套把])")
_CHINESE_NUMBER = re.compile(r"[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万]{0,15}")
_DECORATION = re.compile(r"(?<=\d)(?:,(?=\d{3}\b)|(?:st|nd|rd|th)\b)")
NUMBER = re.compile(rf"\d+(?:[.,:]\d+)*|{_ENGLISH_NUMBER.pattern}|{_CHINESE_NUMBER.pattern}", re.IGNORECASE)


def with_digits(folded: str) -> str:
    """The lower-case text with its numbers as digits."""
    text = re.sub(r"\b(?:once|twice)(?= an? | daily| weekly)", lambda found: _TIMES[found[0]], folded)
    text = _ENGLISH_NUMBER.sub(lambda found: str(_ENGLISH.get(found["tens"], 0) + _ENGLISH[found["word"]]), text)
    text = _CHINESE_NUMBER.sub(lambda found: f" {_chinese(found[0])} ", _CHINESE_ARTICLE.sub("", text))
    return _DECORATION.sub("", text)


def _chinese(written: str) -> int:
    myriads, myriad, rest = written.partition("万")
    if myriad:
        return 10_000 * _chinese(myriads) + _chinese(rest) * (1000 if len(rest) == 1 else 1)
    total = digits = 0
    for character in written:
        if character in _UNITS:
            total, digits = total + (digits or 1) * _UNITS[character], 0
        else:
            digits = 10 * digits + _DIGITS[character]
    return total + digits
