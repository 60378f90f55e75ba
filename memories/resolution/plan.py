"""From a statement's pairings against several facts to one decision. Pure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from uuid import UUID

from memories.resolution.compare import Ground, Match
from memories.resolution.decide import UNRELATED, Verdict
from memories.resolution.pairing import Pairing
from memories.resolution.relations.relation import RETIRING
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
    DOUBTED = "doubted"


@dataclass(frozen=True)
class Plan:
    verdict: Verdict
    # The fact that takes the statement in; None where it starts a family.
    home: Pairing | None = None
    # Other facts that it ends, that it disputes, and that it shows to be the same as its home.
    ends: Sequence[Pairing] = ()
    disputes: Sequence[Pairing] = ()
    absorbs: Sequence[Pairing] = ()
    # Facts that it may have replaced or, where it arrived late, that may have replaced it.
    doubts: Sequence[Pairing] = ()

    def effect_on(self, pairing: Pairing) -> Effect:
        if pairing is self.home:
            return Effect.CITED if self.verdict.decision in REPEATS else Effect.REVISED
        groups = {
            Effect.ENDED: self.ends,
            Effect.DISPUTED: self.disputes,
            Effect.MERGED: self.absorbs,
            Effect.DOUBTED: self.doubts,
        }
        return next((effect for effect, group in groups.items() if pairing in group), Effect.NONE)


def plan_for(
    pairings: Sequence[Pairing], *, keyed: bool = False, derived: bool = False, dismissed: Collection[UUID] = ()
) -> Plan:
    """`dismissed` are the rivals that a review turned down: forgotten, but no bar to news of a real change."""
    plan = _plan(pairings, keyed, derived, dismissed)
    if plan.verdict.decision in REPEATS:
        return plan
    unsure = [
        one for one in _deciding(pairings, Decision.NEW) if one.match is Match.UNSURE and not one.family.forgotten_at
    ]
    doubts = _others(unsure, plan.home) if plan.home else unsure
    return replace(
        plan, doubts=doubts, verdict=doubts[0].verdict if doubts and plan.verdict == UNRELATED else plan.verdict
    )


def takes_tentative(plan: Plan) -> bool:
    """A doubtful statement may repeat or change a known fact. Only a clear one changes a safety fact."""
    if plan.home is None or plan.verdict.decision is Decision.REFINEMENT:
        return False
    return plan.verdict.decision in REPEATS or not any(one.known.safety for one in (plan.home, *plan.ends))


def _plan(pairings: Sequence[Pairing], keyed: bool, derived: bool, dismissed: Collection[UUID]) -> Plan:
    live = [pairing for pairing in pairings if not pairing.family.forgotten_at]
    retired = _with_one_correction(_deciding(live, *RETIRES))
    disputes = _deciding(live, Decision.CONTRADICTION)
    first_hand = [pairing for pairing in live if derived or not pairing.family.derived]
    # A key's value is exactly what was stated, never a richer fact that implies it.
    repeats = [f for f in _deciding(first_hand, *REPEATS) if not keyed or f.match is Match.SAME]
    repeats.sort(key=lambda pairing: pairing.match is not Match.SAME)

    forgotten = [f for f in pairings if f.family.forgotten_at and not (retired and f.family.pk in dismissed)]
    if not repeats and (again := _deciding(forgotten, *REPEATS, Decision.REFINEMENT)):
        return Plan(Verdict(again[0].verdict.decision, "It repeats a forgotten fact, which stays forgotten."), again[0])

    repeated = {pairing.family.pk for pairing in repeats}
    retired = [pairing for pairing in retired if pairing.family.pk not in repeated]
    if home := next((pairing for pairing in retired if pairing in first_hand), None):
        same = [f for f in repeats if f.match is Match.SAME and not (f.known.pinned or f.known.edited)]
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
    kept_beside = [pairing for pairing in _deciding(live, Decision.NEW) if pairing.match is Match.RICHER]
    verdict = next((pairing.verdict for pairing in disputes + ends + kept_beside), UNRELATED)
    return Plan(verdict, None, ends, disputes)


def _deciding(pairings: Sequence[Pairing], *decisions: Decision) -> list[Pairing]:
    return [pairing for pairing in pairings if pairing.verdict.decision in decisions]


def _others(pairings: Sequence[Pairing], home: Pairing) -> list[Pairing]:
    return [pairing for pairing in pairings if pairing.family != home.family]


def _with_one_correction(retired: list[Pairing]) -> list[Pairing]:
    """The surest first. A correction corrects one thing."""

    def doubt(pairing: Pairing) -> float:
        comparison = pairing.comparison
        return (
            0
            if comparison.ground in (Ground.KEY, Ground.TEXT)
            else round(1 - comparison.relation.chance_of(*RETIRING), 1)
        )

    ordered = sorted(retired, key=doubt)
    further_corrections = _deciding(ordered, Decision.REVISION)[1:]
    return [pairing for pairing in ordered if pairing not in further_corrections]
