"""From the extraction model's scores for each token to labelled spans of the message. Pure."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import groupby, pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from memories.extraction.local.labels import HEADS, Act, Change, Mark, Tag
from memories.inference.probability import softmax
from memories.text.spans import Span
from memories.vocabulary import HEALTH_TOPICS, SIDE_TOPICS, About, FactType, Topic

Scores = NDArray[np.float32]
Label = TypeVar("Label", bound=StrEnum)

# In log-odds. A statement that is cut short misleads more than one with a word too many, so each word leans to being
# inside, and a span pays for being one more and for each edge in the middle of a clause.
INSIDE_BIAS = 0.8
SPAN_COST = 0.7
MID_CLAUSE_COST = 2.0
# An edge at the end of a sentence is a gain.
SENTENCE_END_COST = -1.5
VALUE_FROM = 0.35
# A value with a word too many misleads less than half of one.
VALUE_EDGE_FROM = 0.2
SIDE_VALUE_FROM, SIDE_TOPIC_FROM, PARTING_FROM = 0.5, 0.6, 0.85
# Missing an allergy costs more than filing a harmless fact under safety.
SAFETY_FROM, ALLERGY_FROM = 0.3, 0.5
HINT_FROM, HINT_EDGE_SHARE = 0.02, 0.1
# Once a fact is known to be about somebody else, even a doubtful mention says more than none.
MENTION_FROM = 0.15
# A team's tool that is taken for one speaker's stays current whatever the others say.
TEAM_TOOL_FROM = 0.25

# A word of a script that sets spaces; in the others, each token is a word of its own.
_SPACED_LETTER = re.compile(r"[0-9A-Za-z'’\u00c0-\u0dff\u1e00-\u1fff\uac00-\ud7af]")
# Punctuation, a new line, or a space in a script that needs none.
_CLAUSE_BREAK = re.compile(r"[,;:.!?()\n，；：、。！？（）…—]|[\u3040-\u9fff] +[\u3040-\u9fff]")
# What is left where the model marks only the first word of "my uncle".
_BARE_POSSESSIVE = re.compile(r"my|our|mis?|mon|mes|mein\w{0,2}|meus?|minhas?|mijn|我[的们們家]?", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?] [A-Z]|[。！？]\w")
_EDGES = " \t\r\n,;:，；：、.。!！?？…-–—"


@dataclass(frozen=True, slots=True)
class TaggedSpan:
    span: Span
    # That these words state something lasting.
    probability: float
    type: FactType
    topic: Topic
    about: About
    change: Change
    value: Span | None = None
    # What the same words say on other topics, such as the employer beside a job.
    side_values: Mapping[Topic, Span] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class TaggedMessage:
    acts: dict[Act, float]
    spans: list[TaggedSpan]
    # Every marked stretch, also outside the spans.
    marks: dict[Mark, list[Span]]
    # Of a request to forget: the topic that it names, such as "my address".
    topic: Topic
    # The marked mentions, or else the doubtful ones.
    mentions: Sequence[Span] = ()
    # The words with the strongest sign of an allergy, however faint.
    allergy_hint: Span | None = None

    @property
    def act(self) -> Act:
        return max(self.acts, key=self.acts.__getitem__)


def decode(text: str, offsets: Sequence[Span], logits: Scores) -> TaggedMessage:
    """`logits` has a row for each token of the message. The likeliest span is given however unlikely it is."""
    if not offsets:
        return TaggedMessage(
            {act: float(act is Act.PLAIN) for act in Act}, [], {mark: [] for mark in Mark}, Topic.OTHER
        )
    words, starts = _words(text, offsets)
    by_word = np.add.reduceat(logits, starts) / np.diff([*starts, len(offsets)])[:, None]
    tags = softmax(logits[starts, HEADS["tag"]])
    marks = softmax(by_word[:, HEADS["mark"]])
    # Of "Theo's", only the start is marked.
    starts_as = softmax(logits[starts, HEADS["mark"]])
    marks[:, Mark.MENTION] = np.maximum(marks[:, Mark.MENTION], starts_as[:, Mark.MENTION])
    whole = logits.mean(axis=0)
    states_fact = float(softmax(whole[HEADS["states_fact"]])[1])

    inside = 1 - tags[:, Tag.OUTSIDE]
    runs = _likeliest_runs(tags, _edge_costs(text, words)) or [_strongest_run(inside)]
    shares = [float(inside[run][_strongest_run(inside[run])].mean()) for run in runs]
    spans = []
    for run, share in zip(runs, shares, strict=True):
        span = _trimmed(text, words[run])
        # "My aunt" before "she breeds goats" only says whom the next statement is about.
        is_lead_in = run != runs[-1] and (marks[run].argmax(1) == Mark.MENTION).all()
        if any(map(str.isalnum, span.of(text))) and not is_lead_in:
            # The message as a whole says whether it states a fact; its words say where.
            probability = (states_fact * (share / max(*shares, 1e-6)) ** 2 + share) / 2
            found = _labelled(span, probability, by_word[run].mean(axis=0))
            spans.append(_with_values(found, text, words[run], marks[run, Mark.VALUE], by_word[run]))
    acts = dict(zip(Act, map(float, softmax(whole[HEADS["act"]])), strict=True))
    marked = {mark: list(_stretches(text, words, marks.argmax(1) == mark)) for mark in Mark}
    if max(acts, key=acts.__getitem__) is Act.FORGET and not marked[Mark.VALUE]:
        # Taken for a bare "forget that", it would forget the wrong thing.
        marked[Mark.VALUE] = list(_stretches(text, words, marks[:, Mark.VALUE] >= VALUE_EDGE_FROM))
    doubtful = list(_stretches(text, words, marks[:, Mark.MENTION] >= MENTION_FROM))
    marked[Mark.MENTION] = _naming_somebody(text, (_completed(one, doubtful) for one in marked[Mark.MENTION]))
    mentions = marked[Mark.MENTION] or _naming_somebody(text, doubtful)
    hints = inside * softmax(by_word[:, HEADS["topic"]])[:, list(Topic).index(Topic.ALLERGY)]
    hint = _trimmed(text, words[_strongest_run(hints, HINT_EDGE_SHARE)]) if hints.max() >= HINT_FROM else None
    return TaggedMessage(acts, spans, marked, _likeliest(whole, "topic", Topic), mentions, hint)


def _completed(mention: Span, doubtful: Sequence[Span]) -> Span:
    """Without spaces, a token may be half a word. One character names nobody, so its doubtful neighbours join it."""
    return next(filter(mention.overlaps, doubtful), mention) if mention.end - mention.start == 1 else mention


def _naming_somebody(text: str, mentions: Iterable[Span]) -> list[Span]:
    return [mention for mention in mentions if not _BARE_POSSESSIVE.fullmatch(mention.of(text))]


def _words(text: str, offsets: Sequence[Span]) -> tuple[list[Span], list[int]]:
    """The words that the tokens make up, and the first token of each."""
    words: list[Span] = []
    starts: list[int] = []
    for number, token in enumerate(offsets):
        joint = text[token.start - 1 : token.start + 1]
        if words and (token.start < words[-1].end or len(_SPACED_LETTER.findall(joint)) == 2):
            words[-1] = Span(words[-1].start, max(token.end, words[-1].end))
        else:
            words.append(token)
            starts.append(number)
    return words, starts


def _edge_costs(text: str, words: Sequence[Span]) -> list[float]:
    """Of an edge before each word, and after the last."""
    joints = (text[one.end - 1 : other.stripped(text).start + 1] for one, other in pairwise(words))
    return [0, *map(_edge_cost, joints), 0]


def _edge_cost(joint: str) -> float:
    return SENTENCE_END_COST if _SENTENCE_END.match(joint) else 0 if _CLAUSE_BREAK.search(joint) else MID_CLAUSE_COST


def _likeliest_runs(tags: Scores, edge_costs: Sequence[float]) -> list[slice]:
    """Viterbi over the tags. A span may open on either tag, since the model is surer of inside than of begin."""
    outside = np.log(tags[:, Tag.OUTSIDE] + 1e-9) - INSIDE_BIAS
    opens = np.log(1 - tags[:, Tag.OUTSIDE] + 1e-9) - SPAN_COST
    reopens = np.log(tags[:, Tag.BEGIN] + 1e-9) - SPAN_COST
    continues = np.log(tags[:, Tag.INSIDE] + 1e-9)
    closed: tuple[float, tuple[slice, ...]] = (0.0, ())
    running: tuple[float, tuple[slice, ...]] = (-np.inf, (slice(0, 0),))
    for word, edge in enumerate(edge_costs[:-1]):
        new = slice(word, word + 1)
        ways = [
            (closed[0] + opens[word] - edge, (*closed[1], new)),
            (running[0] + reopens[word] - edge, (*running[1], new)),
            (running[0] + continues[word], (*running[1][:-1], slice(running[1][-1].start, word + 1))),
        ]
        score, runs = max(closed, (running[0] - edge, running[1]), key=lambda way: way[0])
        closed, running = (score + outside[word], runs), max(ways, key=lambda way: way[0])
    return list(max(closed, running, key=lambda way: way[0])[1])


def _strongest_run(probabilities: Scores, share: float = 0.5) -> slice:
    """The words around the peak that reach this share of it."""
    start = end = int(probabilities.argmax())
    enough = probabilities >= probabilities[start] * share
    while start > 0 and enough[start - 1]:
        start -= 1
    while end + 1 < len(enough) and enough[end + 1]:
        end += 1
    return slice(start, end + 1)


def _with_values(found: TaggedSpan, text: str, words: Sequence[Span], chances: Scores, logits: Scores) -> TaggedSpan:
    """`chances` are each word's of being a value. A value whose own words tell another topic is a side value."""
    values: dict[Topic, Span] = {}
    topics = softmax(logits[:, HEADS["topic"]])
    for run in sorted(_value_runs(chances, topics), key=lambda run: -chances[run].max()):
        told = topics[run].mean(axis=0)
        topic = list(Topic)[int(told.argmax())]
        is_side = topic in SIDE_TOPICS and told.max() >= SIDE_TOPIC_FROM and chances[run].max() >= SIDE_VALUE_FROM
        if (value := _trimmed(text, words[run])).start < value.end:
            values.setdefault(topic if is_side else found.topic, value)
    # The only value's own words know its topic better than those around it.
    topic = found.topic if found.topic in values or found.type is FactType.SAFETY else next(iter(values), found.topic)
    # A medicine's name looks like a person's or an employer's.
    allowed = {Topic.AGE} if found.type is FactType.SAFETY else SIDE_TOPICS
    sides = {other: side for other, side in values.items() if other is not topic and other in allowed}
    return replace(found, topic=topic, value=values.get(topic), side_values=sides)


def _value_runs(chances: Scores, topics: Scores) -> Iterator[slice]:
    """Two values may touch, as in "Tesco cashier": they part where both sides are sure of different topics."""
    start = None
    for word, chance in enumerate([*chances, 0]):
        joint = topics[word - 1 : word + 1]
        parts = len(joint) == 2 and joint.max(axis=1).min() >= PARTING_FROM and len(set(joint.argmax(axis=1))) == 2
        if start is not None and (chance < VALUE_EDGE_FROM or parts):
            if chances[start:word].max() >= VALUE_FROM:
                yield slice(start, word)
            start = None
        if start is None and chance >= VALUE_EDGE_FROM:
            start = word


def _labelled(span: Span, probability: float, logits: Scores) -> TaggedSpan:
    is_safety = softmax(logits[HEADS["type"]])[list(FactType).index(FactType.SAFETY)] >= SAFETY_FROM
    topic = _likeliest(logits, "topic", Topic)
    is_safety |= softmax(logits[HEADS["topic"]])[list(Topic).index(Topic.ALLERGY)] >= ALLERGY_FROM
    if is_safety:
        topic = max(HEALTH_TOPICS, key=lambda one: logits[HEADS["topic"]][list(Topic).index(one)])
    is_teams = topic is Topic.TOOLING and softmax(logits[HEADS["about"]])[list(About).index(About.WE)] >= TEAM_TOOL_FROM
    return TaggedSpan(
        span,
        probability,
        FactType.SAFETY if is_safety else _likeliest(logits, "type", FactType),
        topic,
        About.WE if is_teams else _likeliest(logits, "about", About),
        _likeliest(logits, "change", Change),
    )


def _likeliest(logits: Scores, head: str, labels: type[Label]) -> Label:
    return list(labels)[int(logits[HEADS[head]].argmax())]


def _stretches(text: str, words: Sequence[Span], chosen: NDArray[np.bool_]) -> Iterator[Span]:
    for is_chosen, group in groupby(zip(words, chosen, strict=True), key=lambda pair: pair[1]):
        if is_chosen and (span := _trimmed(text, [word for word, _ in group])).start < span.end:
            yield span


def _trimmed(text: str, words: Sequence[Span]) -> Span:
    start, end = words[0].start, words[-1].end
    start += len(text[start:end]) - len(text[start:end].lstrip(_EDGES))
    return Span(start, start + len(text[start:end].rstrip(_EDGES)))
