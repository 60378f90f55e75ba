"""Fresh variants of the examples for each epoch: other typing habits, prefixes, neighbours and earlier turns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from memories.extraction.local.encoding import ChatContext
from memories.extraction.local.labels import Act, Change
from memories.resolution.relations.relation import FactPair, Label
from memories.training.examples import LabelledMessage, Pair
from memories.vocabulary import ADDITIVE_TOPICS, Topic, are_related

_PUNCTUATION = re.compile(r"[.,!?;。，！？；、](?!\d)")
_UNSPACED = ("zh", "zh-Hant", "ja")
_HANDLES = ("assistant", "bot", "Nova", "team_ai", "U04K2M9", "助手", "gpt", "memo-bot")
_DAYS = ("Mon", "Wed", "Thu", "Fri", "Sat", "Sun", "")
# Facts of these topics can bear on those of another, so two of them at random are no safe example of "both".
_ENTANGLED = frozenset({Topic.OCCUPATION, Topic.EDUCATION, Topic.AGE, Topic.DIET})
_SETTLED = frozenset(
    {Topic.NAME, Topic.BIRTHDAY, Topic.ORIGIN, Topic.LANGUAGE, Topic.AGE, Topic.ALLERGY, Topic.CONDITION}
    | {Topic.MEDICATION, Topic.LIKE, Topic.DISLIKE, Topic.HOBBY, Topic.PET}
)
SPLICED_CHARS = 260


def vary_messages(messages: Sequence[LabelledMessage], random: Random) -> list[LabelledMessage]:
    plain: defaultdict[str, list[LabelledMessage]] = defaultdict(list)
    for message in messages:
        if message.act is Act.PLAIN and not message.context.document:
            plain[message.language].append(message)
    return [_vary(message, plain[message.language] or [message], random) for message in messages]


def _vary(message: LabelledMessage, others: Sequence[LabelledMessage], random: Random) -> LabelledMessage:
    if message.context.document:
        return message
    if message.context == ChatContext():
        other = random.choice(others)
        if message.act is Act.PLAIN and random.random() < 0.15:
            message = _spliced(message, other)
        elif random.random() < 0.3:
            prompt = random.choice(others).context.prompt or (
                random.choice(others).text if random.random() < 0.4 else ""
            )
            message = replace(
                message, context=ChatContext(previous=other.text if random.random() < 0.7 else "", prompt=prompt)
            )
    elif message.act is not Act.ROLEPLAY and random.random() < 0.5:
        message = replace(message, context=replace(message.context, opener=""))
    if random.random() < 0.03:
        prefix = _prefix(random)
        message = replace(message.shifted(len(prefix)), text=prefix + message.text)
    return replace(message, text=_retyped(message.text, message.language, random))


def _spliced(first: LabelledMessage, second: LabelledMessage) -> LabelledMessage:
    """Two messages as one, unless the second needs its earlier turns."""
    if second.context != ChatContext() or len(first.text) + len(second.text) > SPLICED_CHARS:
        return first
    second = second.shifted(len(first.text) + 1)
    return replace(
        first,
        text=f"{first.text} {second.text}",
        spans=first.spans + second.spans,
        marks=first.marks + second.marks,
        side_values=first.side_values + second.side_values,
        lacks_side_values=first.lacks_side_values or second.lacks_side_values,
    )


def _prefix(random: Random) -> str:
    clock = f"{random.randrange(24):02}:{random.randrange(60):02}"
    date = f"{random.randrange(2021, 2030)}-{random.randrange(1, 13):02}-{random.randrange(1, 29):02}"
    stamp = f"{random.choice(_DAYS)} {date} {clock} {random.choice(('UTC', 'PST', 'GMT+8', ''))}".strip()
    handle = random.choice(_HANDLES)
    return random.choice(
        (f"@{handle} ", f"<@{handle}> ", f"[{stamp}] ", f"[{clock}] ", f"({stamp}) ", "/ask ", "[voice] ")
    )


def _retyped(text: str, language: str, random: Random) -> str:
    """Of the same length, or longer only at its end, so that the labels still fit."""
    draw = random.random()
    if draw < 0.15 and len(text.lower()) == len(text):
        text = text.lower()
    if 0.08 < draw < 0.22:
        return _PUNCTUATION.sub(" ", text)
    if draw > 0.85 and text[-1].isalnum() and len(text[0].upper()) == 1:
        return text[0].upper() + text[1:] + ("。" if language in _UNSPACED else ".")
    return text


def bare_facts(pairs: Sequence[Pair], count: int, random: Random) -> list[LabelledMessage]:
    """The pairs' statements as messages. They teach that a change told by implication is a fact too."""
    texts = {(pair.language, pair.facts.earlier) for pair in pairs}
    texts |= {(pair.language, pair.facts.later) for pair in pairs if pair.label in (Label.REPLACES, Label.ENDS)}
    statements = sorted((language, text) for language, text in texts if "?" not in text and "？" not in text)
    return [
        LabelledMessage(language, _retyped(text, language, random), ChatContext(), Act.PLAIN, is_bare_fact=True)
        for language, text in random.sample(statements, min(count, len(statements)))
    ]


def vary_pairs(pairs: Sequence[Pair], random: Random) -> list[Pair]:
    def retyped(text: str, language: str) -> str:
        return _retyped(text, language, random).strip()

    return [
        replace(
            pair, facts=FactPair(retyped(pair.facts.earlier, pair.language), retyped(pair.facts.later, pair.language))
        )
        for pair in pairs
    ]


def unrelated_pairs(messages: Sequence[LabelledMessage], count: int, random: Random) -> list[Pair]:
    """Facts on different topics, or on an additive one. Most pairs that the classifier meets are of this kind."""
    facts: defaultdict[str, list[tuple[Topic, str]]] = defaultdict(list)
    for message in messages:
        for one in message.spans:
            if one.topic not in _ENTANGLED and one.change is not Change.CORRECTED and message.act is Act.PLAIN:
                facts[message.language].append((one.topic, one.span.of(message.text)))
    languages = random.choices(list(facts), [len(found) for found in facts.values()], k=count)
    drawn = ((language, random.choices(facts[language], k=2)) for language in languages)
    return [
        Pair(language, FactPair(old, new), Label.BOTH)
        for language, ((old_topic, old), (new_topic, new)) in drawn
        if old_topic != new_topic or (old_topic in ADDITIVE_TOPICS and old != new)
    ]


def unrelated_news(
    messages: Sequence[LabelledMessage], pairs: Sequence[Pair], count: int, random: Random
) -> list[Pair]:
    """A fact, then mostly news of a change to something else. Without these, any news seems to replace any fact."""
    facts: defaultdict[str, list[tuple[Topic, str]]] = defaultdict(list)
    news: defaultdict[str, list[tuple[Topic | None, str]]] = defaultdict(list)
    for message in messages:
        question = f"{message.context.prompt} " if message.act is Act.ANSWER else ""
        for one in message.spans if message.act in (Act.PLAIN, Act.ANSWER) else ():
            statement = one.topic, question + one.span.of(message.text)
            if one.change in (Change.CHANGED, Change.ENDED):
                news[message.language].append(statement)
            if one.change in (Change.HOLDS, Change.CHANGED):
                facts[message.language].append(statement)
    implied = defaultdict(list)
    for pair in pairs:
        if pair.label in (Label.REPLACES, Label.ENDS):
            implied[pair.language].append((None, pair.facts.later))

    found = []
    for language in random.choices(list(facts), [len(own) for own in facts.values()], k=2 * count):
        source = random.choices((news, implied, facts), (5, 2, 3))[0][language] or facts[language]
        (old_topic, old), (new_topic, new) = random.choice(facts[language]), random.choice(source)
        # The topic of a pair's statement is not known, so it follows only a fact that little news could change.
        if old_topic in _SETTLED if new_topic is None else not are_related(old_topic, new_topic):
            found.append(Pair(language, FactPair(old, new), Label.BOTH))
    return found[:count]
