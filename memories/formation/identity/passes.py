from memories.inference.entailment import Entailment, Reading

# The least contradiction, both ways: between two values of one sort for one matter, where code has found the matter
# in dispute, and where it has only a likeness of wording.
HINTS = 0.1
CONFIRMS = 0.5
CONTRADICTS = 0.9


class Passes:
    """The model's readings for one comparison: each made when first needed, and once."""

    def __init__(self, model: Entailment) -> None:
        self._model = model
        self._readings: dict[tuple[str, str], Reading] = {}

    @property
    def count(self) -> int:
        return len(self._readings)

    def read(self, premise: str, hypothesis: str) -> Reading:
        if (premise, hypothesis) not in self._readings:
            self._readings[premise, hypothesis] = self._model.read(premise, hypothesis)
        return self._readings[premise, hypothesis]

    def made(self, premise: str, hypothesis: str) -> Reading | None:
        return self._readings.get((premise, hypothesis))

    def conflict_both_ways(self, one: str, other: str, at_least: float) -> bool:
        return self.read(one, other).contradicts >= at_least and self.read(other, one).contradicts >= at_least

    def conflict_either_way(self, one: str, other: str, at_least: float) -> bool:
        return self.read(one, other).contradicts >= at_least or self.read(other, one).contradicts >= at_least

    def entails_either_way(self, one: str, other: str, at_least: float) -> bool:
        return self.read(one, other).entails >= at_least or self.read(other, one).entails >= at_least
