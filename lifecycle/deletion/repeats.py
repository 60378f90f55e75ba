"""Where a fact is repeated and no evidence points: not yet formed, quoted, or echoed by the assistant."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from itertools import accumulate
from uuid import UUID

from lifecycle.deletion.cuts import PLACE, Cut, Holes
from lifecycle.deletion.echoes import echoes_elsewhere, echoes_in_reply
from lifecycle.deletion.passages import Passage, passages_holding, replies_to
from memories.language.script import CJK
from memories.language.sentences import split_sentences
from memories.language.spans import Span
from memories.language.terms import fold, terms
from memories.models import Evidence, Family, Observation
from memories.vocabulary import Kind, Role

# Fewer words, such as "blue" or 吃素, repeat a fact only as a whole sentence. A Chinese character is half a word.
LEAST_WORDS_IN_A_SENTENCE = 2.5

_WORD = re.compile(rf"[{CJK}]|[^\W_{CJK}]+")
_IDEOGRAPH = re.compile(f"[{CJK}]")
_END = re.compile(r"[.!。！]*")


def repeats_of(fact: Family, memories: Collection[UUID]) -> set[Cut]:
    """Not another speaker's words, nor those of a conflicting scope, nor those on which another fact rests."""
    said = Evidence.objects.filter(revision__family__in=memories).values_list("quote", "revision__text")
    phrases = {text for pair in said for text in pair if _WORD.search(text)}
    found = echoed_in_replies(memories)
    for passage in passages_holding(Observation.objects.filter(subject=fact.subject_id), set(map(_clue, phrases))):
        for phrase in phrases if _may_repeat(fact, passage) else ():
            found.update(map(passage.cut, occurrences(phrase, passage.text)))
            if passage.role == Role.ASSISTANT:
                found.update(map(passage.cut, echoes_elsewhere(phrase, fact.speaker, passage.text)))

    facts = Family.objects.filter(subject=fact.subject_id, kind=Kind.SEMANTIC, derived=False).exclude(pk__in=memories)
    cited = Evidence.objects.filter(observation__in={cut.observation for cut in found}, revision__family__in=facts)
    needed = Holes(Cut(*place) for place in cited.values_list(*PLACE))
    return {cut for cut in found if not needed.overlap(cut)}


def echoed_in_replies(memories: Collection[UUID]) -> set[Cut]:
    """Where the assistant gave back a fact among these memories, in its answer to it."""
    facts = Family.objects.filter(pk__in=memories, kind=Kind.SEMANTIC, derived=False)
    said = Evidence.objects.filter(revision__family__in=facts).select_related("revision", "observation", "episode")
    return {
        reply.cut(sentence)
        for row in said.iterator(20)
        for reply in replies_to(row)
        for sentence in echoes_in_reply(row.revision.text, reply.text)
    }


def occurrences(phrase: str, text: str) -> Iterator[Span]:
    """The phrase's words in a row within one sentence, whatever their case and punctuation."""
    words = _WORD.findall(phrase)
    wanted = _joined(words)
    long = sum(0.5 if _IDEOGRAPH.match(word) else 1 for word in words) >= LEAST_WORDS_IN_A_SENTENCE
    for sentence in split_sentences(text):
        found = list(_WORD.finditer(text, sentence.start, sentence.end))
        line = _joined([word[0] for word in found])
        if wanted not in line or not (long or wanted == line):
            continue
        starts = list(accumulate((len(fold(word[0])) + 1 for word in found), initial=0))
        at = 0
        while (at := line.find(wanted, at)) >= 0:
            first = bisect_left(starts, at)
            end = found[first + len(words) - 1].end()
            yield Span(found[first].start(), closed.end() if (closed := _END.match(text, end)) else end)
            at += len(wanted) - 1


def _joined(words: list[str]) -> str:
    return "".join(f"\0{fold(word)}" for word in words) + "\0"


def _clue(phrase: str) -> str:
    """A word that each repeat has too, so no pronoun. The longest and last is likely to be the rarest."""
    return str(max(reversed(_WORD.findall(phrase)), key=lambda word: (bool(terms(word)), len(word))))


def _may_repeat(fact: Family, passage: Passage) -> bool:
    agrees = all(passage.scope.get(name, value) == value for name, value in fact.scope.items())
    return agrees and (passage.speaker == fact.speaker or passage.role in (Role.ASSISTANT, Role.TOOL, Role.SYSTEM))
