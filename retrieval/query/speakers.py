"""The speakers that a query names."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from memories.text.lexicon import en
from memories.text.script import CJK
from memories.text.terms import fold
from retrieval.query.understand import Query

_UNSPACED = re.compile(f"[{CJK}]")


def named_speakers(text: str, speakers: Collection[str]) -> list[str]:
    """The speakers that the text names, in full or by their first name, in the order in which it names them."""
    plain = fold(text)
    places = {}
    for speaker in speakers:
        for name in _names(fold(speaker)):
            # Someone may be called Will, and then only the capital tells the name from the word.
            where, spelling = (text, name.title()) if name in en.STOP_WORDS else (plain, name)
            if spelling in where and (found := re.search(_whole(spelling), where)):
                places[speaker] = found.start()
    return sorted(places, key=lambda speaker: (places[speaker], speaker))


def in_first_person(query: Query, speakers: Sequence[str]) -> Query:
    """As the speakers would put it. With its name in, "What does Ines paint?" is closest to "Thanks, Ines!"."""

    def reworded(text: str) -> str:
        for name in (name for speaker in speakers for name in _names(speaker)):
            me, my = ("我", "我的") if _UNSPACED.search(text) else ("I", "my")
            spelling, flags = (name.title(), 0) if fold(name) in en.STOP_WORDS else (name, re.IGNORECASE)
            text = re.sub(_whole(spelling) + r"['’]s\b", my, text, flags=flags)
            text = re.sub(_whole(spelling), me, text, flags=flags)
        return text

    return replace(query, passages=tuple((reworded(text), weight) for text, weight in query.passages))


def _names(speaker: str) -> Iterator[str]:
    """The full name first."""
    return filter(None, dict.fromkeys([speaker.strip(), *speaker.split()[:1]]))


def _whole(name: str) -> str:
    return rf"(?<![a-zA-Z0-9]){re.escape(name)}(?![a-zA-Z0-9])"
