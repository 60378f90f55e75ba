"""Whether one statement follows from another, conflicts with it, or neither."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from django.conf import settings

from memories.errors import JobError
from memories.inference.runtime import Task, load_graph, loaded_once

# Bounds the cost of a pass. A caller must not trust an entailment between texts that may have been cut.
PAIR_TOKENS = 256


@dataclass(frozen=True, slots=True)
class Reading:
    """The probabilities of one pass; what is left of 1 is "neither"."""

    entails: float
    contradicts: float


class Entailment(Protocol):
    def read(self, premise: str, hypothesis: str) -> Reading: ...


class OnnxEntailment:
    """The export folds DeBERTa's position projections into constants, which torch computes again for each pair."""

    def __init__(self, name: str) -> None:
        self._graph = load_graph(name, Task.CLASSIFY)
        labels = [label.lower() for label in self._graph.manifest.labels]
        if not {"entailment", "contradiction"} <= set(labels):
            raise JobError("MEMORYHUB_ENTAILMENT_MODEL must have the labels entailment, neutral and contradiction.")
        self._entails, self._contradicts = labels.index("entailment"), labels.index("contradiction")

    def read(self, premise: str, hypothesis: str) -> Reading:
        logits = self._graph.run(premise, hypothesis, PAIR_TOKENS)
        odds = np.exp(logits - logits.max())
        shares = odds / odds.sum()
        return Reading(float(shares[self._entails]), float(shares[self._contradicts]))


def get_entailment() -> Entailment:
    return _load(settings.ENTAILMENT_MODEL)


@loaded_once
def _load(name: str) -> Entailment:
    return OnnxEntailment(name)
