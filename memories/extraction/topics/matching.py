"""Which of a project's own topics a statement is on. The extractor says what is stated, and the embedder of what."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from memories.extraction.findings import Finding, Reason, Skipped, Statement
from memories.extraction.local.statements import label_stated_fact
from memories.knowledge.topics import closeness
from memories.models.revision import with_question
from memories.policy.topics import CustomTopic
from memories.vocabulary import FactType, Topic

# The least closeness of a statement to its topic, set on the development topics.
STATEMENT_FROM = 0.25
# How much closer it must be where the extractor gives it a label that none of the examples has: "I sell cars" is
# close to "I drive a van", but is an occupation. A topic with no examples has half of this for every statement.
OTHER_LABEL_MARGIN = 0.2
# The extractor knows the names of illnesses and medicines, and the embedder does not. So this is enough to exclude
# a safety fact that has the label of one among the examples.
SAFETY_EXCLUDED_FROM = 0.05


def with_own_topics(findings: Sequence[Finding], topics: Sequence[CustomTopic]) -> list[Finding]:
    """A statement that the extractor doubted is a fact if it is on a topic that the project asks for."""
    return [
        replace(found, topic=name, tentative=False)
        if isinstance(found, Statement) and (name := own_topic(found, topics))
        else found
        for found in findings
    ]


def without_excluded(findings: Sequence[Finding], topics: Sequence[CustomTopic]) -> list[Finding]:
    return [
        Skipped(found.turn, found.span, Reason.EXCLUDED)
        if isinstance(found, Statement) and is_excluded(found, topics)
        else found
        for found in findings
    ]


def is_excluded(statement: Statement, topics: Sequence[CustomTopic]) -> bool:
    if any(topic.name == statement.topic for topic in topics) or own_topic(statement, topics):
        return True
    label = (statement.type, statement.topic)
    alike = [topic for topic in topics if statement.type is FactType.SAFETY and label in _labels_of(topic)]
    return bool(alike) and max(closeness(alike, statement.text)) >= SAFETY_EXCLUDED_FROM


def own_topic(statement: Statement, topics: Sequence[CustomTopic]) -> str:
    """The name of the closest, or nothing if it is on none."""
    if not topics:
        return ""
    close = closeness(topics, with_question(statement.question, statement.text))
    score, name = max((one - _margin(statement, topic), topic.name) for one, topic in zip(close, topics, strict=True))
    return name if score >= STATEMENT_FROM else ""


def _margin(statement: Statement, topic: CustomTopic) -> float:
    if not topic.examples:
        return OTHER_LABEL_MARGIN / 2
    return 0 if statement.topic in {Topic.OTHER, *(label for _, label in _labels_of(topic))} else OTHER_LABEL_MARGIN


@lru_cache(maxsize=1024)
def _labels_of(topic: CustomTopic) -> frozenset[tuple[str, str]]:
    """The types and built-in topics of its examples."""
    return frozenset((one.type, one.topic) for one in map(label_stated_fact, topic.examples))
