"""A token count that needs no tokenizer."""

import re

# Each match is a token: a short run of letters, two digits, a run of spaces, or any other character.
_PIECE = re.compile(r"[A-Za-z]{1,5}|[0-9]{1,2}| {2,8}|[^ ]")
_WIDE = re.compile("[\u0800-\uffff]")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def count_tokens(text: str) -> int:
    """An estimate that errs high: a Chinese character counts one and a half, an emoji three."""
    pieces = _count(_PIECE, text)
    if text.isascii():
        return pieces
    return pieces + (_count(_WIDE, text) + 1) // 2 + 2 * _count(_ASTRAL, text)


def _count(pattern: re.Pattern[str], text: str) -> int:
    """Unlike `findall`, it makes no string for each match."""
    return pattern.subn("", text)[1]
