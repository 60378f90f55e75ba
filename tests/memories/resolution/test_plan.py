"""One statement against several known facts. No model runs, and nothing is stored."""

from datetime import UTC, datetime

import pytest

from memories.models import Family, Revision
from memories.resolution.compare import Comparison, Ground, Match
from memories.resolution.decide import KnownFact
from memories.resolution.pairing import Pairing
from memories.resolution.plan import plan_for, takes_tentative
from memories.timeline import Period
from tests.support.pairs import relation

THEN = datetime(2025, 1, 1, tzinfo=UTC)


def known(match, *, chance=1, late=False, forgotten=False, derived=False, **flags):
    family = Family(forgotten_at=THEN if forgotten else None, derived=derived)
    comparison = Comparison(Match(match), Ground.MODEL, relation(replaces=chance))
    return Pairing(Period(Revision(family=family), THEN, None), late, comparison, KnownFact(**flags))


@pytest.mark.parametrize(
    ("pairings", "decision", "effects"),
    [
        ([], "new", ""),
        ([known("apart")], "new", "none"),
        ([known("weaker"), known("same")], "reinforcement", "none cited"),
        ([known("richer"), known("conflict")], "refinement", "revised disputed"),
        ([known("richer", late=True)], "reinforcement", "cited"),
        ([known("richer", pinned=True)], "new", "none"),
        ([known("conflict"), known("conflict")], "contradiction", "disputed disputed"),
        ([known("same"), known("conflict")], "reinforcement", "cited none"),
        ([known("replaces", chance=0.88), known("ends")], "supersession", "ended revised"),
        ([known("replaces"), known("replaces", late=True)], "supersession", "revised none"),
        ([known("replaces"), known("replaces", pinned=True)], "supersession", "revised disputed"),
        ([known("replaces"), known("same")], "supersession", "revised merged"),
        ([known("replaces"), known("same", edited=True)], "supersession", "revised none"),
        ([known("replaces", late=True), known("same")], "reinforcement", "none cited"),
        ([known("replaces", derived=True)], "supersession", "ended"),
        ([known("same", derived=True)], "new", "none"),
        ([known("corrects"), known("corrects")], "revision", "revised none"),
        ([known("unsure"), known("apart")], "new", "doubted none"),
        ([known("unsure"), known("replaces")], "supersession", "doubted revised"),
        ([known("unsure"), known("same")], "reinforcement", "none cited"),
        ([known("unsure", safety=True)], "contradiction", "disputed"),
        ([known("unsure", forgotten=True)], "new", "none"),
        ([known("replaces", forgotten=True)], "new", "none"),
        ([known("same", forgotten=True), known("replaces")], "reinforcement", "cited none"),
        ([known("same", forgotten=True), known("same")], "reinforcement", "none cited"),
    ],
)
def test_a_statement_has_one_decision_and_an_effect_on_each_fact(pairings, decision, effects):
    plan = plan_for(pairings)
    assert (plan.verdict.decision, " ".join(map(plan.effect_on, pairings))) == (decision, effects)


def test_a_keyed_value_is_no_repeat_of_a_fact_that_says_more():
    assert plan_for([known("weaker")], keyed=True).home is None


def test_a_value_that_a_review_turned_down_may_still_come_true():
    turned_down, old = known("same", forgotten=True), known("replaces")
    assert plan_for([turned_down, old], dismissed={turned_down.family.pk}).home is old


@pytest.mark.parametrize(
    ("pairings", "is_taken"),
    [
        ([], False),
        ([known("richer")], False),
        ([known("unsure")], False),
        ([known("conflict")], False),
        ([known("same")], True),
        ([known("replaces")], True),
        ([known("same", safety=True)], True),
        ([known("ends", safety=True)], False),
        ([known("ends"), known("ends", safety=True)], False),
    ],
)
def test_a_doubtful_statement_only_repeats_a_fact_or_changes_a_harmless_one(pairings, is_taken):
    assert takes_tentative(plan_for(pairings)) is is_taken
