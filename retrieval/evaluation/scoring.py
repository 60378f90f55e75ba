"""Computes the evaluation's metrics. Pure."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memories.history.records import MemoryRecord
from retrieval.evaluation.conversations import Question

CUTOFFS = (1, 5, 10)
DEPTH = CUTOFFS[-1]


@dataclass(frozen=True)
class ScoredQuestion:
    subject: str
    question: Question
    # The first distinct messages that the results cite, best first.
    cited: list[str]
    milliseconds: float


@dataclass(frozen=True)
class Scores:
    questions: int
    # Percentages, by the name of the measure.
    measures: dict[str, float]


@dataclass(frozen=True)
class Report:
    overall: Scores
    categories: dict[str, Scores]
    p50_ms: float
    p95_ms: float


def cited_messages(memories: Iterable[MemoryRecord]) -> list[str]:
    ids = (evidence.message_id for memory in memories for evidence in memory.evidence)
    return list(dict.fromkeys(filter(None, ids)))[:DEPTH]


def marks(answer: ScoredQuestion) -> dict[str, bool]:
    gold, stale = set(answer.question.gold), answer.question.stale
    found = {f"any@{k}": not gold.isdisjoint(answer.cited[:k]) for k in CUTOFFS}
    found |= {f"all@{k}": gold.issubset(answer.cited[:k]) for k in CUTOFFS[1:]}
    if stale:
        found["newest_first"] = next(
            (cited in gold for cited in answer.cited if cited in gold or cited in stale), False
        )
    return found


def report(answers: Sequence[ScoredQuestion]) -> Report:
    categories = defaultdict(list)
    for answer in answers:
        if answer.question.category is not None:
            categories[str(answer.question.category)].append(answer)
    times = sorted(answer.milliseconds for answer in answers)
    p50, p95 = (round(times[math.ceil(len(times) * share) - 1], 1) for share in (0.5, 0.95))
    return Report(_scores(answers), {name: _scores(categories[name]) for name in sorted(categories)}, p50, p95)


def _scores(answers: Sequence[ScoredQuestion]) -> Scores:
    hits = defaultdict(list)
    for answer in answers:
        for measure, hit in marks(answer).items():
            hits[measure].append(hit)
    return Scores(len(answers), {measure: round(100 * sum(own) / len(own), 1) for measure, own in hits.items()})
