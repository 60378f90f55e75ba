"""From a statement's pairings against several facts to one decision. Pure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from uuid import UUID

from memories.formation.identity.compare import Relation
from memories.formation.identity.conflicts import Ground
from memories.formation.identity.decide import UNRELATED, Verdict
from memories.formation.identity.pairing import Pairing
from memories.vocabulary import Decision

REPEATS = (Decision.DUPLICATE, Decision.REINFORCEMENT)
RETIRES = (Decision.REVISION, Decision.SUPERSESSION)


class Effect(StrEnum):
    NONE = "none"
    CITED = "cited"
    REVISED = "revised"
    ENDED = "ended"
    DISPUTED = "disputed"
    MERGED = "merged"


@dataclass(frozen=True)
class Plan:
    verdict: Verdict
    # The fact that takes the statement in; None where it starts a family.
    home: Pairing | None = None
    # Other facts that it ends, that it disputes, and that it shows to be the same as its home.
    ends: Sequence[Pairing] = ()
    disputes: Sequence[Pairing] = ()
    absorbs: Sequence[Pairing] = ()

    def effect_on(self, pairing: Pairing) -> Effect:
        if pairing is self.home:
            return Effect.CITED if self.verdict.decision in REPEATS else Effect.REVISED
        groups = {Effect.ENDED: self.ends, Effect.DISPUTED: self.disputes, Effect.MERGED: self.absorbs}
        return next((effect for effect, group in groups.items() if pairing in group), Effect.NONE)


def plan_for(
    pairings: Sequence[Pairing], *, keyed: bool = False, derived: bool = False, dismissed: Collection[UUID] = ()
) -> Plan:
    """`dismissed` are the rivals that a review turned down: forgotten, but no bar to news of a real change."""
    live = [pairing for pairing in pairings if not pairing.family.forgotten_at]
    retired = _without_guesses(_deciding(live, *RETIRES))
    disputes = _deciding(live, Decision.CONTRADICTION)
    first_hand = [pairing for pairing in live if derived or not pairing.family.derived]
    # A key's value is exactly what was stated, never a richer fact that implies it.
    repeats = [f for f in _deciding(first_hand, *REPEATS) if not keyed or f.relation is Relation.SAME]
    repeats.sort(key=lambda pairing: pairing.relation is not Relation.SAME)

    forgotten = [f for f in pairings if f.family.forgotten_at and not (retired and f.family.pk in dismissed)]
    if not repeats and (again := _deciding(forgotten, *REPEATS, Decision.REFINEMENT)):
        return Plan(Verdict(again[0].verdict.decision, "It repeats a forgotten fact, which stays forgotten."), again[0])

    repeated = {pairing.family.pk for pairing in repeats}
    retired = [pairing for pairing in retired if pairing.family.pk not in repeated]
    if home := next((pairing for pairing in retired if pairing in first_hand), None):
        same = [f for f in repeats if f.relation is Relation.SAME and not (f.standing.pinned or f.standing.edited)]
        # A repeat of a value that arrived since is no news, and a late statement ends nothing.
        if not (repeats and home.late):
            ends = [pairing for pairing in retired if pairing.family != home.family and not pairing.late]
            return Plan(home.verdict, home, ends, _others(disputes, home), same)
    if repeats:
        # What it conflicts with was dealt with when it was first said.
        return Plan(repeats[0].verdict, repeats[0])
    ends = [pairing for pairing in retired if not pairing.late]
    if refined := _deciding(first_hand, Decision.REFINEMENT):
        return Plan(refined[0].verdict, refined[0], ends, _others(disputes, refined[0]))
    kept_beside = [pairing for pairing in _deciding(live, Decision.NEW) if pairing.relation is Relation.RICHER]
    verdict = next((pairing.verdict for pairing in disputes + ends + kept_beside), UNRELATED)
    return Plan(verdict, None, ends, disputes)


def _deciding(pairings: Sequence[Pairing], *decisions: Decision) -> list[Pairing]:
    return [pairing for pairing in pairings if pairing.verdict.decision in decisions]


def _others(pairings: Sequence[Pairing], home: Pairing) -> list[Pairing]:
    return [pairing for pairing in pairings if pairing.family != home.family]


def _without_guesses(retired: list[Pairing]) -> list[Pairing]:
    """A correction corrects one thing. Where only the wording says which, it is the closest, and no other."""
    certain = [pairing for pairing in retired if pairing.comparison.ground is not Ground.ALTERNATIVE]
    return certain or sorted(retired, key=lambda pairing: -(pairing.similarity or 0))[:1]
