"""A sentence's clauses, each apart from the words that only lead into it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from memories.language.cues import without_preamble
from memories.language.script import HAN, Language, language_of
from memories.language.sentences import split_sentences
from memories.language.spans import Span
from memories.language.statements.chinese import CHINESE
from memories.language.statements.english import ENGLISH
from memories.language.statements.grammar import Grammar

# Past this many, a sentence is a list or a row of data, and its rest counts as one clause.
MAX_JOINTS = 12

_OPENS_IN_CHINESE = re.compile(rf"\W*[{HAN}]")
_OPENS_IN_ENGLISH = re.compile(r"\W*(?:i|my|we|our)\b", re.IGNORECASE)
_QUOTED = re.compile(
    r"""\"[^"]{1,2000}"|“[^“”]{1,2000}”|「[^「」]{1,2000}」|《[^《》]{1,200}》|`[^`\n]{1,200}`"""
    r"""|(?<![\w'’])['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,400}['’](?!\w)"""
)
_ATTACHMENT = re.compile(r"\[\w{1,20}: [^\[\]]{0,500}\]")
_APPOSITION = re.compile(r"\b[Mm]y (?:\w{1,20} ){0,2}\w{1,20}(?P<name>, [A-Z]\w{1,20},) ")
_BEFORE_LOWER_CASE = re.compile(r"(?:[!?]|(?<=\w{3}|\w\w |\w \w)\.(?<!etc\.)|(?<=\d)\.)(?= +[a-z])")
_SENTENCE_ENDS = ".!?。！？"
_CLOSING_MARKS = " \t\r\n.!?。！？~～"


@dataclass(frozen=True, slots=True)
class Clause:
    whole: Span  # From one joint to the next.
    start: int  # Where its wording is worth keeping: after "by the way", at "last month".
    core: Span  # From the subject on.


def grammar_for(text: str) -> Grammar:
    """The opening words outweigh the rest, which may be names in the other script."""
    if _OPENS_IN_ENGLISH.match(text):
        return ENGLISH
    return CHINESE if _OPENS_IN_CHINESE.match(text) or language_of(text) is Language.ZH else ENGLISH


def shielded(text: str) -> str:
    """A text of the same length in which nothing quoted can be read as a statement or end a clause."""
    text = _ATTACHMENT.sub(lambda found: " " * len(found[0]), text)
    text = _QUOTED.sub(_blank_quote, text).replace("’", "'")
    return _APPOSITION.sub(lambda found: found[0].replace(",", " "), text)


def _blank_quote(found: re.Match[str]) -> str:
    last = found[0][-2]
    return '"' + "X" * (len(found[0]) - 3) + (last if last in _SENTENCE_ENDS else "X") + '"'


def chat_sentences(text: str) -> Iterator[Span]:
    """`split_sentences`, also where the next sentence begins in lower case, as it often does in chat."""
    for sentence in split_sentences(text):
        start = sentence.start
        if not text.startswith("```", start):
            for mark in _BEFORE_LOWER_CASE.finditer(text, start, sentence.end):
                yield Span(start, mark.end()).stripped(text)
                start = mark.end()
        yield Span(start, sentence.end).stripped(text)


def split_clauses(text: str, sentence: Span, grammar: Grammar) -> Iterator[Clause]:
    start = sentence.start
    for joint in islice(grammar.clauses.joint.finditer(text, sentence.start, sentence.end), MAX_JOINTS):
        if (companion := grammar.clauses.companion.match(text, start)) and companion.end() == joint.start():
            continue
        if (whole := Span(start, joint.start()).stripped(text)).of(text):
            yield _clause(text, whole, grammar)
        start = joint.end()
    if (whole := Span(start, sentence.end).stripped(text)).of(text):
        yield _clause(text, whole, grammar)


def _clause(text: str, whole: Span, grammar: Grammar) -> Clause:
    end = whole.start + len(whole.of(text).rstrip(_CLOSING_MARKS))
    start = whole.start
    while (lead_in := grammar.clauses.lead_in.match(text, start, end)) and lead_in.end() > start:
        start = lead_in.end()
    core = end - len(without_preamble(text[start:end]))
    while fronted := grammar.clauses.fronted.match(text, core, end):
        core = fronted.end()
    return Clause(whole, start, Span(max(core, start), end))
