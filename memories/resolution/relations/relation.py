"""The seam between resolution and whatever compares two facts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol


class Label(StrEnum):
    """What a later statement is to an earlier one. The shipped weights depend on this order."""

    SAME = "same"
    REFINES = "refines"
    BOTH = "both"
    REPLACES = "replaces"
    ENDS = "ends"
    CORRECTS = "corrects"
    CONFLICTS = "conflicts"


PAIR_TOKENS = 192
RETIRING = (Label.REPLACES, Label.ENDS, Label.CORRECTS)


@dataclass(frozen=True, slots=True)
class FactPair:
    """Two statements of one speaker. A short answer follows its question."""

    earlier: str
    later: str


@dataclass(frozen=True, slots=True)
class Relation:
    probabilities: Mapping[Label, float]
    # Passes of the large model that it took.
    passes: int = 0
    by_llm: bool = False

    def chance_of(self, *labels: Label) -> float:
        return sum(self.probabilities.get(label, 0) for label in labels)


class RelationClassifier(Protocol):
    def classify(self, pairs: Sequence[FactPair]) -> list[Relation]:
        """One relation for each pair, in order."""
