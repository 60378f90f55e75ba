"""Where a fact is repeated word for word and no evidence points: not yet formed, quoted, or echoed by the assistant."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from itertools import accumulate
from uuid import UUID

from django.db.models import Q

from lifecycle.deletion.cuts import Cut
from memories.language.script import CJK
from memories.language.sentences import split_sentences
from memories.language.spans import Span
from memories.language.terms import fold
from memories.models import Evidence, Family, Observation
from memories.vocabulary import Kind, Role

# Fewer words, such as "blue" or 吃素, repeat a fact only as a whole sentence. A Chinese character is half a word.
LEAST_WORDS_IN_A_SENTENCE = 2.5

_WORD = re.compile(rf"[{CJK}]|[^\W_{CJK}]+")
_IDEOGRAPH = re.compile(f"[{CJK}]")
_END = re.compile(r"[.!。！]*")


def repeats_of(fact: Family, memories: Collection[UUID]) -> Iterator[Cut]:
    """Not another speaker's words, nor those of a conflicting scope, nor those on which another fact rests."""
    said = Evidence.objects.filter(revision__family__in=memories).values_list("quote", "revision__text")
    phrases = {text for pair in said for text in pair if _WORD.search(text)}
    facts = Family.objects.filter(subject=fact.subject_id, kind=Kind.SEMANTIC, derived=False).exclude(pk__in=memories)
    for place, text in _texts(fact, {max(_WORD.findall(phrase), key=len) for phrase in phrases}):
        if spans := {span.shifted(place.start) for phrase in phrases for span in occurrences(phrase, text)}:
            cited = Evidence.objects.filter(observation=place.observation, part=place.part, revision__family__in=facts)
            needed = [row.span for row in cited]
            yield from (place._replace(start=s.start, end=s.end) for s in spans if not any(map(s.overlaps, needed)))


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


def _texts(fact: Family, clues: Collection[str]) -> Iterator[tuple[Cut, str]]:
    """The parts that may hold one of the words, or their quotes where the observation is past retention."""
    in_content, in_quote = Q(pk=None), Q(pk=None)
    for clue in clues:
        in_content, in_quote = in_content | Q(content__icontains=clue), in_quote | Q(quote__icontains=clue)
    for observation in Observation.objects.filter(in_content, subject=fact.subject_id).iterator(20):
        for number, part in enumerate(observation.parts):
            if _may_repeat(fact, part.speaker, part.role, observation.scope):
                yield Cut(observation.pk, number, 0, len(part.text)), part.text
    quotes = Evidence.objects.filter(in_quote, subject=fact.subject_id, observation__purged_at__isnull=False)
    for row in quotes.filter(revision__family__kind=Kind.EPISODIC).select_related("revision__family").iterator():
        episode = row.revision.family
        if _may_repeat(fact, episode.speaker, episode.role, episode.scope):
            yield Cut(row.observation_id, row.part, row.start, row.end), row.quote


def _may_repeat(fact: Family, speaker: str, role: str | None, scope: dict[str, str]) -> bool:
    agrees = all(scope.get(name, value) == value for name, value in fact.scope.items())
    return agrees and (speaker == fact.speaker or role in (Role.ASSISTANT, Role.TOOL, Role.SYSTEM))
