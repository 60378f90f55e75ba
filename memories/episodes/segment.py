"""Cuts a message into episodes: one topic each, of at most six sentences. A numbered list stays whole."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from memories.text.lexicon import en, zh
from memories.text.sentences import last_break, split_sentences
from memories.text.spans import Span
from memories.text.speech import is_filler
from memories.text.steps import numbered_lists
from memories.text.terms import fold, terms
from memories.text.tokens import count_tokens

MIN_SENTENCES, MAX_SENTENCES = 3, 6
MAX_EPISODE_TOKENS = 240
# What a context block of the default size shows of one memory.
MAX_LIST_TOKENS = 360
# In a message this short, a blank line is only layout.
SHORT_MESSAGE_TOKENS = 60
WINDOW_CHARS = 8000
_BREAK_CHARS = 2000
_FENCE = "```"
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
    return list(segment_from(text, 0))


def segment_from(text: str, offset: int) -> Iterator[Span]:
    """The spans from this offset on, a window at a time, so that resuming in a long text costs one window.

    Where a window ends depends only on the text there, so the spans are the same wherever the work was interrupted.
    """
    number = offset // WINDOW_CHARS
    start = _window_start(text, number)
    in_code = text.count(_FENCE, 0, start) % 2
    while start < len(text):
        number += 1
        end = _window_start(text, number)
        opening = _FENCE * in_code
        for span in _segment_window(opening + text[start:end]):
            span = span.shifted(start - len(opening))
            rest = Span(max(span.start, start, offset), span.end).stripped(text)
            if rest.start < rest.end:
                yield rest
        in_code = (in_code + text.count(_FENCE, start, end)) % 2
        start = end


def _window_start(text: str, number: int) -> int:
    """The strongest break shortly before a multiple of the window's length."""
    latest = number * WINDOW_CHARS
    if number == 0 or latest >= len(text):
        return min(latest, len(text))
    paragraph = text.rfind("\n\n", latest - _BREAK_CHARS, latest)
    return paragraph if paragraph >= 0 else last_break(text, latest - _BREAK_CHARS, latest) or latest


def _segment_window(text: str) -> list[Span]:
    spans, start = [], 0
    for listed in numbered_lists(text):
        whole = listed.span
        in_code = text.count(_FENCE, 0, whole.start) % 2 or text.count(_FENCE, 0, whole.end) % 2
        if not in_code and count_tokens(whole.of(text)) <= MAX_LIST_TOKENS:
            spans += [*_segment_prose(text[start : whole.start], start), whole]
            start = whole.end
    return spans + _segment_prose(text[start:], start)


def _segment_prose(text: str, offset: int) -> list[Span]:
    sentences = [_sentence(span, span.of(text)) for span in split_sentences(text)]
    episodes = [episode for topic in _split_at_topic_changes(text, sentences) for episode in _split_long_topic(topic)]
    return [Span(episode[0].span.start, episode[-1].span.end).shifted(offset) for episode in episodes]


def _sentence(span: Span, text: str) -> _Sentence:
    return _Sentence(span, fold(text), count_tokens(text), frozenset(terms(text)))


def _split_at_topic_changes(text: str, sentences: list[_Sentence]) -> Iterator[list[_Sentence]]:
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


def _split_long_topic(topic: list[_Sentence]) -> Iterator[list[_Sentence]]:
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
