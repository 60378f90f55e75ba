"""How close a text is to a project's own topics, by its embedding and those of their examples."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from memories.inference.embedder import Vectors, get_embedder
from memories.policy.topics import CustomTopic
from memories.search.active_model import active_name
from memories.text.sentences import split_sentences
from memories.text.spans import Span
from memories.text.speech import is_filler

# The least closeness at which a sentence is on a topic, whatever it does: states, asks or reports.
SENTENCE_FROM = 0.33
# In bytes. A shorter clause says too little to be judged by itself.
SHORTEST_CLAUSE = 16
# A query is judged while its caller waits, so a longer one is not read.
MOST_QUERY_SENTENCES = 8

_CLAUSE = re.compile(r"[^,;:，；：]+")
# Everyday chat. What its vectors have in common says nothing of a topic, and is taken out of every other.
_BACKGROUND = (
    "I live in a small town near the coast.",
    "i work nights at a warehouse",
    "My sister has two kids.",
    "we just got a puppy",
    "I'm learning to play the guitar.",
    "i really dont like olives",
    "I grew up in the countryside.",
    "my phone is three years old",
    "I usually read before work.",
    "im 34 and single",
    "We use Postgres for everything.",
    "I prefer short answers.",
    "I studied history at university.",
    "i have a bad back",
    "We are going to Spain in June.",
    "i always cook on sundays",
    "can you make this email sound friendlier",
    "What is the tallest mountain in Africa?",
    "why does this function return null",
    "that did not work, try again",
    "Write a short poem about autumn.",
    "it has been a long day",
    "我在一家小公司上班。",
    "我平时喜欢看电影",
    "我妈住在老家",
    "帮我把这段话改得正式一点",
    "这个怎么用？",
    "Tengo dos hermanos y vivo con mi novia.",
    "Ich fahre jeden Tag mit dem Zug.",
    "tu peux m'expliquer ça simplement ?",
)


def closeness(topics: Sequence[CustomTopic], text: str) -> list[float]:
    """For each topic, the mean of two cosines: to its centre, and to its nearest example. Unrelated text is near 0."""
    model = active_name()
    [vector] = _centred(model, [text])
    anchors = (_anchors(model, topic) for topic in topics)
    return [float(_unit(rows.mean(axis=0)) @ vector + (rows @ vector).max()) / 2 for rows in anchors]


def sentences_on(topics: Sequence[CustomTopic], text: str) -> Iterator[Span]:
    """The sentences that are on one of the topics, as a whole or in a clause: people say things in passing."""
    for sentence in split_sentences(text) if topics else ():
        whole = sentence.of(text)
        clauses = [clause.strip() for clause in _CLAUSE.findall(whole) if len(clause.encode()) >= SHORTEST_CLAUSE]
        readings = () if is_filler(whole) else dict.fromkeys([whole, *clauses])
        if any(max(closeness(topics, reading)) >= SENTENCE_FROM for reading in readings):
            yield sentence


def may_be_on(topics: Sequence[CustomTopic], query: str) -> bool:
    """True also where it cannot be told at once."""
    if not topics:
        return False
    try:
        return len(split_sentences(query)) > MOST_QUERY_SENTENCES or any(sentences_on(topics, query))
    except Exception:  # a model can fail in any way, and a recall goes on without it
        return True


@lru_cache(maxsize=1024)
def _anchors(model: str, topic: CustomTopic) -> Vectors:
    texts = (topic.name.replace("_", " "), topic.description, *topic.examples)
    return _centred(model, [text for text in texts if text.strip()] or [topic.name])


def _centred(model: str, texts: Sequence[str]) -> Vectors:
    return _unit(get_embedder(model).embed(texts) - _background(model))


@lru_cache(maxsize=4)
def _background(model: str) -> Vectors:
    mean: Vectors = get_embedder(model).embed(_BACKGROUND).mean(axis=0)
    return mean


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return unit
