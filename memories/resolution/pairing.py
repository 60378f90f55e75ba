"""One statement against one known revision."""

from dataclasses import dataclass

from pydantic import JsonValue

from memories.models import Family, Revision
from memories.resolution.compare import Comparison, Match
from memories.resolution.decide import KnownFact, Verdict, decide
from memories.timeline import Period

_CONVERSE = {Match.WEAKER: Match.RICHER, Match.RICHER: Match.WEAKER}


@dataclass(frozen=True)
class Pairing:
    period: Period
    # The statement belongs before the revision, though it arrived after.
    late: bool
    # Of the two in the order in which they were said.
    comparison: Comparison
    known: KnownFact
    similarity: float | None = None

    @property
    def revision(self) -> Revision:
        return self.period.revision

    @property
    def family(self) -> Family:
        return self.period.revision.family

    @property
    def match(self) -> Match:
        """What the statement is to the revision."""
        match = self.comparison.match
        return _CONVERSE.get(match, match) if self.late else match

    @property
    def verdict(self) -> Verdict:
        return decide(self.match, self.comparison.ground, self.known)

    def as_json(self) -> dict[str, JsonValue]:
        probabilities = self.comparison.relation.probabilities
        return {
            "memory_id": str(self.family.pk),
            "revision": self.revision.number,
            "relation": self.match,
            "ground": self.comparison.ground,
            "late": self.late,
            "decision": self.verdict.decision,
            "similarity": None if self.similarity is None else round(self.similarity, 3),
            "probabilities": {label.value: round(chance, 3) for label, chance in probabilities.items()},
        }
