"""Fits the ranking weights to labelled questions, and scores them on subjects that they were not fitted on."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memories.database.scope import common_scope
from memories.inference.probability import softmax
from memories.models import Evidence, Project
from retrieval.cache import RequestCache
from retrieval.evaluation.conversations import LabelledConversation
from retrieval.evaluation.scoring import ScoredQuestion
from retrieval.evaluation.trial import ask, request_for
from retrieval.query.plan import plan_search
from retrieval.ranking.signals import Signal
from retrieval.results.selection import select
from retrieval.scan.scan import scan_memories
from retrieval.trace import Trace
from retrieval.types import Effort

FOLDS = 5
# Labelled conversations say nothing of these, which keep their weights.
BY_JUDGEMENT = frozenset(
    {Signal.UPDATE, Signal.RERANKER, Signal.DERIVED, Signal.CONFIDENCE, Signal.SCOPE, Signal.USEFULNESS}
    | {Signal.OUTDATED}
)
FITTED = [signal for signal in Signal if signal not in BY_JUDGEMENT]
SHRINKAGE = 3e-4
NEWTON_STEPS = 25

LabelledSets = Mapping[str, Sequence[LabelledConversation]]


@dataclass(frozen=True)
class Choice:
    """One gold message against the candidates that cite none. A row of `signals` is a candidate."""

    signals: NDArray[np.float64]
    is_gold: NDArray[np.bool_]
    importance: float
    fold: int


def choices_in(project: Project, sets: LabelledSets) -> list[Choice]:
    """A set counts by the square root of its size, so that the largest does not decide alone."""
    choices: list[Choice] = []
    for conversations in sets.values():
        importance = sum(len(one.questions) for one in conversations) ** -0.5
        for number, conversation in enumerate(conversations):
            choices += _choices(project, conversation, importance, number % FOLDS)
    return choices


def fit(choices: Sequence[Choice]) -> dict[str, float]:
    """The weights under which a softmax is likeliest to pick the gold; only of the signals that ever vary."""
    weights, total = np.zeros(len(FITTED)), sum(choice.importance for choice in choices)
    for _ in range(NEWTON_STEPS):
        slope, curvature = 2 * SHRINKAGE * weights, 2 * SHRINKAGE * np.eye(len(FITTED))
        for choice in choices:
            totals, gold = choice.signals @ weights, choice.signals[choice.is_gold]
            chances = softmax(totals)
            expected = chances @ choice.signals
            spread = choice.signals - expected
            slope += choice.importance / total * (expected - softmax(totals[choice.is_gold]) @ gold)
            curvature += choice.importance / total * (spread.T * chances) @ spread
        # Half steps, since whole ones overshoot at first.
        weights -= np.linalg.solve(curvature, slope) / 2
    varies = np.any([np.ptp(choice.signals, axis=0) for choice in choices], axis=0) if choices else ()
    return {FITTED[place].value: round(float(weights[place]), 1) for place in np.flatnonzero(varies)}


def ask_out_of_fold(
    project: Project, sets: LabelledSets, choices: Sequence[Choice], effort: Effort
) -> Iterator[tuple[str, ScoredQuestion]]:
    """Each subject's questions, under weights that were fitted without its fold. With the name of their set."""
    for fold in range(FOLDS):
        fitted = _with_weights(project, fit([choice for choice in choices if choice.fold != fold]))
        for name, conversations in sets.items():
            yield from ((name, answer) for answer in ask(fitted, conversations[fold::FOLDS], effort))


def _choices(project: Project, conversation: LabelledConversation, importance: float, fold: int) -> Iterator[Choice]:
    evidence = Evidence.objects.filter(subject__in=project.subjects.filter(name=conversation.subject))
    cited = set(evidence.values_list("revision__family", "revision__number", "message_id"))
    for question in conversation.questions:
        trace = Trace()
        plan = plan_search(project, request_for(conversation, question, Effort.FAST), None, trace)
        with common_scope(plan.filters.subject_ids):
            scanned = scan_memories(plan, RequestCache(trace, plan.filters.subject_ids), trace)
            selection = select(scanned, plan, trace) if scanned else None
        if not (scanned and selection):
            continue
        numbers = scanned.traits["number"][selection.pool.rows].tolist()
        revisions = [(hit.id, number) for hit, number in zip(selection.pool.candidates, numbers, strict=True)]
        cites = np.array([[(*revision, message) in cited for revision in revisions] for message in question.gold])
        signals = np.array([selection.ranking.signals[signal] for signal in FITTED]).T
        # A pattern cites up to twenty messages, and so would be gold for all of them.
        first_hand = np.array([not hit.derived for hit in selection.pool.candidates])
        cites, signals = cites[:, first_hand], signals[first_hand]
        for is_gold in filter(np.any, cites):
            kept = is_gold | ~cites.any(axis=0)
            yield Choice(signals[kept], is_gold[kept], importance / len(cites) ** 0.5, fold)


def _with_weights(project: Project, weights: Mapping[str, float]) -> Project:
    """A copy that is never saved."""
    ranking = project.policy.ranking
    ranking = ranking.model_copy(update={"weights": ranking.weights.model_copy(update=weights)})
    fitted = copy(project)
    fitted.policy_overrides = project.policy_overrides | {"ranking": ranking.model_dump()}
    return fitted
