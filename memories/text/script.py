"""Which of the two languages a text is written in."""

import re
from enum import StrEnum

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
# Han, kana and Hangul: scripts in which spaces do not mark words.
CJK = HAN + "\u3041-\u30fa\u30fc\uac00-\ud7a3"

_HAN = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile("[A-Za-z]+")


class Language(StrEnum):
    EN = "en"
    ZH = "zh"


def language_of(text: str) -> Language:
    """Chinese borrows Latin names freely, so a character counts as much as a word."""
    characters = len(_HAN.findall(text))
    return Language.ZH if characters and characters >= len(_LATIN_WORD.findall(text)) else Language.EN
