"""Cuts a message into episodes: one topic each, of at most six sentences."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from memories.language.lexicon import en, zh
from memories.language.sentences import split_sentences
from memories.language.spans import Span
from memories.language.speech import is_filler
from memories.language.terms import fold, terms
from memories.language.tokens import count_tokens

MIN_SENTENCES, MAX_SENTENCES = 3, 6
MAX_EPISODE_TOKENS = 240
# In a message this short, a blank line is only layout.
SHORT_MESSAGE_TOKENS = 60
_COMPARED_SENTENCES = 2
_BACK_REFERENCE_COHESION = 0.3
_INTRODUCTION_COHESION = 1.0
_ORPHAN_COHESION = 0.15


def _opening(english: frozenset[str], chinese: frozenset[str]) -> re.Pattern[str]:
    return re.compile(rf"(?:{'|'.join(map(re.escape, english))})(?![a-z])|{'|'.join(chinese)}")


_TOPIC_OPENER = _opening(en.TOPIC_OPENERS, zh.TOPIC_OPENERS)
_BACK_REFERENCE = _opening(en.BACK_REFERENCES, zh.BACK_REFERENCES)
_INTERJECTION = re.compile(r"^(?:oh|ah|and|also|哦|啊|噢)[, ]+")


@dataclass(frozen=True, slots=True)
class _Sentence:
    span: Span
    text: str
    tokens: int
    terms: frozenset[str]

    @property
    def introduces(self) -> bool:
        return self.text.endswith(":") or self.text.startswith("#")


def segment(text: str) -> list[Span]:
    """Stripped spans in order, with only white space between them."""
    sentences = [_sentence(span, span.of(text)) for span in split_sentences(text)]
    episodes = [episode for topic in _announced_topics(text, sentences) for episode in _within_limits(topic)]
    return [Span(episode[0].span.start, episode[-1].span.end) for episode in episodes]


def _sentence(span: Span, text: str) -> _Sentence:
    return _Sentence(span, fold(text), count_tokens(text), frozenset(terms(text)))


def _announced_topics(text: str, sentences: list[_Sentence]) -> Iterator[list[_Sentence]]:
    """Cuts where the writer marked a change: a new paragraph, or "by the way". A greeting is no topic."""
    short = sum(sentence.tokens for sentence in sentences) <= SHORT_MESSAGE_TOKENS
    topic, has_content = sentences[:1], False
    for before, sentence in pairwise(sentences):
        has_content = has_content or not is_filler(before.text)
        paragraph = not short and text.count("\n", before.span.end, sentence.span.start) > 1
        announced = _TOPIC_OPENER.match(sentence.text) or _TOPIC_OPENER.match(_INTERJECTION.sub("", sentence.text))
        if (paragraph or announced) and has_content and not before.introduces and not is_filler(sentence.text):
            yield topic
            topic, has_content = [], False
        topic.append(sentence)
    if topic:
        yield topic


def _within_limits(topic: list[_Sentence]) -> Iterator[list[_Sentence]]:
    """Cuts a long topic where neighbouring sentences share the least."""
    start = 0
    while start < len(topic):
        sizes = accumulate(sentence.tokens for sentence in topic[start : start + MAX_SENTENCES])
        room = max(1, sum(size <= MAX_EPISODE_TOKENS for size in sizes))
        end = start + room
        if end < len(topic):
            latest_first = range(end, start + min(MIN_SENTENCES, room) - 1, -1)
            end = min(latest_first, key=lambda cut: _cohesion(topic, cut))
        yield topic[start:end]
        start = end


def _cohesion(topic: list[_Sentence], cut: int) -> float:
    before = {term for sentence in topic[max(0, cut - _COMPARED_SENTENCES) : cut] for term in sentence.terms}
    after = {term for sentence in topic[cut : cut + _COMPARED_SENTENCES] for term in sentence.terms}
    return (
        len(before & after) / math.sqrt(len(before) * len(after) or 1)
        + _BACK_REFERENCE_COHESION * bool(_BACK_REFERENCE.match(topic[cut].text))
        + _INTRODUCTION_COHESION * topic[cut - 1].introduces
        + _ORPHAN_COHESION * (cut == len(topic) - 1)
    )
