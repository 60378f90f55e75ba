import pytest

from memories.formation.identity.compare import Comparison, Relation
from memories.formation.identity.conflicts import Ground
from memories.formation.identity.decide import Standing, decide
from memories.vocabulary import Cue

CONFLICT = Comparison(Relation.CONFLICT, Ground.VALUE)
RICHER = Comparison(Relation.RICHER)


@pytest.mark.parametrize(
    ("comparison", "cue", "known", "decision"),
    [
        (Comparison(Relation.APART), Cue.CHANGE, Standing(), "new"),
        (Comparison(Relation.APART), Cue.CORRECTION, Standing(), "new"),
        (Comparison(Relation.SAME), Cue.NONE, Standing(same_session=True), "duplicate"),
        (Comparison(Relation.SAME), Cue.CHANGE, Standing(pinned=True), "reinforcement"),
        (Comparison(Relation.WEAKER), Cue.NONE, Standing(), "reinforcement"),
        (RICHER, Cue.NONE, Standing(safety=True), "refinement"),
        (RICHER, Cue.NONE, Standing(edited=True), "new"),
        (RICHER, Cue.NONE, Standing(outranks=True), "new"),
        (Comparison(Relation.RICHER, drops_words=True), Cue.NONE, Standing(safety=True), "new"),
        (CONFLICT, Cue.CORRECTION, Standing(), "revision"),
        (CONFLICT, Cue.CHANGE, Standing(), "supersession"),
        (CONFLICT, Cue.NONE, Standing(), "contradiction"),
        (Comparison(Relation.CONFLICT, Ground.KEY), Cue.NONE, Standing(), "supersession"),
        (Comparison(Relation.CONFLICT, Ground.MODEL, sure=False), Cue.CHANGE, Standing(), "contradiction"),
    ],
)
def test_the_decision_follows_from_relation_cue_and_standing(comparison, cue, known, decision):
    assert decide(comparison, cue, known).decision == decision


@pytest.mark.parametrize("protection", ["pinned", "edited", "safety", "outranks"])
def test_no_ground_and_no_cue_retires_a_protected_fact(protection):
    known = Standing(**{protection: True})
    decisions = {decide(Comparison(Relation.CONFLICT, ground), cue, known).decision for ground in Ground for cue in Cue}

    assert decisions == {"contradiction"}
