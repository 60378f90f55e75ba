"""Finding repeats of a fact that are not its evidence: pending messages, quotations and the assistant's echoes."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from itertools import accumulate, groupby
from uuid import UUID

from django.db.models import QuerySet

from memories.models import Evidence, Family, Observation, Revision
from memories.repeats.cuts import PLACE, Cut, RedactedSpans
from memories.repeats.echoes import echoes_elsewhere, echoes_in_reply
from memories.repeats.passages import StoredPassage, passages_holding, replies_to
from memories.text.script import CJK
from memories.text.sentences import split_sentences
from memories.text.spans import Span
from memories.text.speech import is_filler
from memories.text.terms import fold, terms
from memories.vocabulary import Kind, Role

# Fewer words, such as "blue" or 吃素, repeat a fact only as a whole sentence. A Chinese character is half a word.
LEAST_WORDS_IN_A_SENTENCE = 2.5

_WORD = re.compile(rf"[{CJK}]|[^\W_{CJK}]+")
_IDEOGRAPH = re.compile(f"[{CJK}]")
_CLAIM = ("revision__text", "revision__question", "revision__value")
_END = re.compile(r"[.!。！]*")


def repeats_of(fact: Family, memories: Collection[UUID]) -> set[Cut]:
    """The spans that repeat the fact, except another speaker's, another scope's, and another fact's evidence."""
    facts = Family.objects.filter(subject=fact.subject_id, kind=Kind.SEMANTIC, derived=False).exclude(pk__in=memories)
    said = Evidence.objects.filter(revision__family__in=memories)
    return repeats_of_quotes(fact, said, Evidence.objects.filter(revision__family__in=facts))


def repeats_of_quotes(fact: Family, said: QuerySet[Evidence], spared: QuerySet[Evidence]) -> set[Cut]:
    """The spans that repeat this much of the fact's evidence, except those that overlap the spared evidence."""
    phrases: set[str] = set()
    for quote, text, question, value in said.values_list("quote", *_CLAIM):
        # The same "yes" to another question is no repeat.
        claims = [question] if _is_yes_or_no(question, value) else [quote, text]
        phrases.update(filter(_WORD.search, claims))
    found = _echoed_in_replies_to(said)
    for passage in passages_holding(Observation.objects.filter(subject=fact.subject_id), set(map(_clue, phrases))):
        for phrase in phrases if _may_repeat(fact, passage) else ():
            found.update(map(passage.cut, occurrences(phrase, passage.text)))
            if passage.role == Role.ASSISTANT:
                found.update(map(passage.cut, echoes_elsewhere(phrase, fact.speaker, passage.text)))

    cited = spared.filter(observation__in={cut.observation for cut in found})
    needed = RedactedSpans(Cut(*place) for place in cited.values_list(*PLACE))
    return {cut for cut in found if not needed.overlap(cut)}


def echoed_in_replies(memories: Collection[UUID]) -> set[Cut]:
    """The spans in which the assistant's direct replies repeat one of these facts."""
    return _echoed_in_replies_to(Evidence.objects.filter(revision__family__in=memories))


def _echoed_in_replies_to(said: QuerySet[Evidence]) -> set[Cut]:
    stated = said.filter(revision__family__kind=Kind.SEMANTIC, revision__family__derived=False)
    return {
        reply.cut(sentence)
        for row in _once_a_message(stated)
        for reply in replies_to(row)
        for claim in _claims_of(row.revision)
        for sentence in echoes_in_reply(claim, reply.text)
    }


def _once_a_message(said: QuerySet[Evidence]) -> Iterator[Evidence]:
    """One row for each revision and message. The rows of an observation share it, since it may hold megabytes."""
    rows = said.select_related("revision", "episode").order_by("observation_id").iterator()
    for _, of_one in groupby(rows, key=lambda row: row.observation_id):
        distinct = list({(row.revision_id, row.part): row for row in of_one}.values())
        for row in distinct:
            row.observation = distinct[0].observation
            yield row


def _claims_of(revision: Revision) -> list[str]:
    if not _is_yes_or_no(revision.question, revision.value):
        return [revision.text]
    # A reply repeats what the question was about, and seldom half of its words.
    return [revision.text, revision.question, _clue(revision.question) if _WORD.search(revision.question) else ""]


def _is_yes_or_no(question: str, value: str) -> bool:
    """An answer with no value of its own. What it tells is in the question."""
    return bool(question) and (not value or is_filler(value))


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
    """A word to search for that every repeat contains: no pronoun, and the longest, which is likely the rarest."""
    return str(max(reversed(_WORD.findall(phrase)), key=lambda word: (bool(terms(word)), len(word))))


def _may_repeat(fact: Family, passage: StoredPassage) -> bool:
    agrees = all(passage.scope.get(name, value) == value for name, value in fact.scope.items())
    return agrees and (passage.speaker == fact.speaker or passage.role in (Role.ASSISTANT, Role.TOOL, Role.SYSTEM))
