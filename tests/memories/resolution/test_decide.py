import pytest

from memories.resolution.compare import AT_ODDS, Ground, Match
from memories.resolution.decide import KnownFact, decide


@pytest.mark.parametrize(
    ("match", "ground", "known", "decision"),
    [
        (Match.APART, Ground.MODEL, KnownFact(safety=True), "new"),
        (Match.SAME, Ground.TEXT, KnownFact(same_session=True), "duplicate"),
        (Match.WEAKER, Ground.MODEL, KnownFact(same_session=True), "duplicate"),
        (Match.SAME, Ground.MODEL, KnownFact(pinned=True), "reinforcement"),
        (Match.WEAKER, Ground.MODEL, KnownFact(), "reinforcement"),
        (Match.RICHER, Ground.MODEL, KnownFact(safety=True), "refinement"),
        (Match.RICHER, Ground.MODEL, KnownFact(pinned=True), "new"),
        (Match.RICHER, Ground.MODEL, KnownFact(edited=True), "new"),
        (Match.RICHER, Ground.MODEL, KnownFact(outranks=True), "new"),
        (Match.REPLACES, Ground.MODEL, KnownFact(), "supersession"),
        (Match.REPLACES, Ground.KEY, KnownFact(), "supersession"),
        (Match.ENDS, Ground.LLM, KnownFact(), "supersession"),
        (Match.CORRECTS, Ground.TEXT, KnownFact(), "revision"),
        (Match.CONFLICT, Ground.MODEL, KnownFact(), "contradiction"),
        (Match.UNSURE, Ground.MODEL, KnownFact(), "new"),
        (Match.ENDS, Ground.MODEL, KnownFact(safety=True), "supersession"),
        (Match.REPLACES, Ground.KEY, KnownFact(safety=True), "contradiction"),
        (Match.UNSURE, Ground.MODEL, KnownFact(safety=True), "contradiction"),
        (Match.UNSURE, Ground.MODEL, KnownFact(safety=True, outranks=True), "new"),
    ],
)
def test_the_decision_follows_from_the_match_and_the_known_fact(match, ground, known, decision):
    assert decide(match, ground, known).decision == decision


@pytest.mark.parametrize("protection", ["pinned", "edited", "outranks"])
def test_no_match_on_any_ground_retires_a_protected_fact(protection):
    known = KnownFact(**{protection: True})
    decisions = {decide(match, ground, known).decision for match in AT_ODDS for ground in Ground}

    assert decisions == {"contradiction", "new"}
