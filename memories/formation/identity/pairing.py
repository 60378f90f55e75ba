from dataclasses import dataclass, replace

from pydantic import JsonValue

from memories.formation.identity.compare import Comparison, Relation
from memories.formation.identity.decide import Standing, Verdict, decide
from memories.inference.entailment import Reading
from memories.models import Family, Revision
from memories.timeline import Period
from memories.vocabulary import Cue

_CONVERSE = {Relation.WEAKER: Relation.RICHER, Relation.RICHER: Relation.WEAKER}


@dataclass(frozen=True)
class Pairing:
    """One statement against one known revision."""

    period: Period
    # The statement belongs before the revision, though it arrived after.
    late: bool
    # Of the two in their own order, with the later one's cue.
    comparison: Comparison
    cue: Cue
    standing: Standing
    similarity: float | None = None

    @property
    def revision(self) -> Revision:
        return self.period.revision

    @property
    def family(self) -> Family:
        return self.period.revision.family

    @property
    def relation(self) -> Relation:
        """What the statement is to the revision."""
        relation = self.comparison.relation
        return _CONVERSE.get(relation, relation) if self.late else relation

    @property
    def verdict(self) -> Verdict:
        return decide(replace(self.comparison, relation=self.relation), self.cue, self.standing)

    def as_json(self) -> dict[str, JsonValue]:
        return {
            "memory_id": str(self.family.pk),
            "revision": self.revision.number,
            "relation": self.relation,
            "ground": self.comparison.ground,
            "late": self.late,
            "decision": self.verdict.decision,
            "similarity": None if self.similarity is None else round(self.similarity, 3),
            "forward": _scores(self.comparison.forward),
            "backward": _scores(self.comparison.backward),
        }


def _scores(reading: Reading | None) -> JsonValue:
    if reading is None:
        return None
    return {"entails": round(reading.entails, 3), "contradicts": round(reading.contradicts, 3)}
