"""Relations by the local models: a small one dismisses most pairs, and a large one joins it for the rest."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memories.inference.fine_tuned import FineTuned, get_fine_tuned
from memories.inference.probability import softmax
from memories.resolution.relations.relation import PAIR_TOKENS, FactPair, Label, Relation

# From this probability that both facts hold, the small model's word is enough.
DISMISSED_FROM = 0.95
# The two err on different pairs, so the weaker one keeps a vote.
LARGE_WEIGHT, SMALL_WEIGHT = 0.9, 0.15


class LocalClassifier:
    def classify(self, pairs: Sequence[FactPair]) -> list[Relation]:
        small = _logits(FineTuned.RELATION_SMALL, pairs)
        doubted = [pair for pair in small if _by_label(small[pair])[Label.BOTH] < DISMISSED_FROM]
        large = _logits(FineTuned.RELATION_LARGE, doubted)
        return [
            Relation(_by_label(LARGE_WEIGHT * large[pair] + SMALL_WEIGHT * small[pair]), passes=1)
            if pair in large
            else Relation(_by_label(small[pair]))
            for pair in pairs
        ]


def _logits(model: FineTuned, pairs: Sequence[FactPair]) -> dict[FactPair, NDArray[np.float32]]:
    if not (distinct := list(dict.fromkeys(pairs))):
        return {}
    logits = get_fine_tuned(model).run_many([(pair.earlier, pair.later) for pair in distinct], PAIR_TOKENS)
    return dict(zip(distinct, logits, strict=True))


def _by_label(logits: NDArray[np.float32]) -> dict[Label, float]:
    return dict(zip(Label, map(float, softmax(logits)), strict=True))
