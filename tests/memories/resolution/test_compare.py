"""From given probabilities to a match. No model runs."""

from dataclasses import replace

import pytest

from memories.resolution.compare import (
    RETIRES_ANNOUNCED_FROM,
    RETIRES_EXPECTED_FROM,
    RETIRES_FROM,
    RETIRES_SAFETY_FROM,
    RETIRES_UNRELATED_FROM,
    UNSURE_FROM,
    Claim,
    Ground,
    Match,
    compare,
    swaps_only_the_value,
)
from memories.text.details import names_part_of_list
from memories.text.numbers import with_digits
from memories.vocabulary import Cue
from tests.support.pairs import relation

EARLIER, LATER = Claim("i row"), Claim("i scull")
STEP = 0.005


@pytest.mark.parametrize(
    ("chances", "match"),
    [
        ({}, Match.APART),
        ({"replaces": 1}, Match.REPLACES),
        ({"ends": 1}, Match.ENDS),
        ({"corrects": 1}, Match.CORRECTS),
        ({"conflicts": 1}, Match.CONFLICT),
        ({"same": 1}, Match.SAME),
        ({"replaces": 0.4, "ends": 0.6}, Match.ENDS),
        ({"replaces": 0.3, "conflicts": 0.7}, Match.CONFLICT),
        ({"replaces": RETIRES_FROM + STEP}, Match.REPLACES),
        ({"replaces": RETIRES_FROM - STEP}, Match.UNSURE),
        ({"replaces": UNSURE_FROM + STEP}, Match.UNSURE),
        ({"conflicts": UNSURE_FROM + STEP}, Match.UNSURE),
        ({"replaces": UNSURE_FROM - STEP}, Match.APART),
        ({"same": 0.4}, Match.APART),
    ],
)
def test_the_match_follows_from_the_probabilities(chances, match):
    assert compare(EARLIER, LATER, relation(**chances)).match is match


@pytest.mark.parametrize(
    ("labels", "safety", "match"),
    [
        ({"cue": Cue.CHANGE}, False, Match.REPLACES),
        ({"cue": Cue.ENDING, "topic": "other"}, False, Match.UNSURE),
        ({}, False, Match.UNSURE),
        ({"cue": Cue.ENDING, "tentative": True}, False, Match.UNSURE),
        ({"cue": Cue.CHANGE, "topic": "other"}, False, Match.UNSURE),
        ({"cue": Cue.ENDING, "topic": "hobby"}, False, Match.APART),
        ({"cue": Cue.CHANGE, "about": "sibling"}, False, Match.UNSURE),
        ({"cue": Cue.ENDING}, True, Match.UNSURE),
    ],
)
def test_an_announced_change_needs_less_of_the_classifier(labels, safety, match):
    earlier, later = (replace(claim, topic="home", about="self") for claim in (EARLIER, LATER))
    chances = relation(replaces=RETIRES_ANNOUNCED_FROM + STEP)
    assert compare(earlier, replace(later, **labels), chances, safety=safety).match is match


@pytest.mark.parametrize(("cue", "match"), [(Cue.NONE, Match.UNSURE), (Cue.CHANGE, Match.REPLACES)])
def test_an_employer_is_expected_to_replace_a_job_only_with_a_sign_of_change(cue, match):
    earlier, later = replace(EARLIER, topic="occupation"), replace(LATER, topic="employer", cue=cue)
    assert compare(earlier, later, relation(replaces=RETIRES_EXPECTED_FROM + STEP)).match is match


@pytest.mark.parametrize("cue", [Cue.NONE, Cue.CHANGE])
@pytest.mark.parametrize(("step", "match"), [(STEP, Match.REPLACES), (-STEP, Match.UNSURE)])
def test_news_on_an_unrelated_topic_needs_more(cue, step, match):
    earlier, later = replace(EARLIER, topic="home"), replace(LATER, topic="origin", cue=cue)
    assert compare(earlier, later, relation(replaces=RETIRES_UNRELATED_FROM + step)).match is match


@pytest.mark.parametrize("labels", [{}, {"cue": Cue.ENDING, "topic": "hobby"}])
@pytest.mark.parametrize(("step", "retires"), [(STEP, True), (-STEP, False)])
def test_the_same_slot_or_any_ending_needs_a_little_less(labels, step, retires):
    earlier, later = (replace(claim, topic="home", about="self") for claim in (EARLIER, LATER))
    chances = relation(replaces=RETIRES_EXPECTED_FROM + step)
    assert (compare(earlier, replace(later, **labels), chances).match is Match.REPLACES) is retires


@pytest.mark.parametrize(("step", "match"), [(STEP, Match.ENDS), (-STEP, Match.UNSURE)])
def test_a_safety_fact_has_a_threshold_of_its_own(step, match):
    assert RETIRES_SAFETY_FROM >= RETIRES_FROM
    assert compare(EARLIER, LATER, relation(ends=RETIRES_SAFETY_FROM + step), safety=True).match is match


@pytest.mark.parametrize(
    ("chances", "safety", "match"),
    [
        ({"conflicts": 1}, False, Match.CORRECTS),
        ({"replaces": 1}, False, Match.CORRECTS),
        ({}, False, Match.APART),
        ({"conflicts": 1}, True, Match.CONFLICT),
    ],
)
def test_an_admitted_mistake_settles_a_conflict_but_not_with_a_safety_fact(chances, safety, match):
    assert compare(EARLIER, replace(LATER, cue=Cue.CORRECTION), relation(**chances), safety=safety).match is match


@pytest.mark.parametrize(
    ("earlier", "later", "label", "match"),
    [
        ("I have 4 siblings.", "I have four siblings.", "same", Match.SAME),
        ("I have a cat named Miso.", "I have a cat.", "same", Match.WEAKER),
        ("I have a cat.", "I have a cat named Miso.", "refines", Match.RICHER),
        ("I have a cat named Miso.", "I have a grey cat.", "refines", Match.APART),
        ("I have 2 cats.", "I have grey cats.", "refines", Match.APART),
        ("My badge is 4471.", "My badge is 4417.", "same", Match.UNSURE),
        ("我有两个孩子。", "我有三个孩子。", "same", Match.UNSURE),
        ("My son is called Eric.", "My son is called Erik.", "same", Match.APART),
    ],
)
def test_no_certainty_of_the_model_loses_a_number_or_a_name(earlier, later, label, match):
    assert compare(Claim(earlier), Claim(later), relation(**{label: 1})).match is match


@pytest.mark.parametrize(
    ("later", "match"),
    [
        (Claim("peanuts give me hives", "peanuts"), Match.SAME),
        (Claim("allergic to walnuts", "walnuts"), Match.APART),
        (Claim("我对核桃过敏", "核桃"), Match.APART),
    ],
)
def test_a_safety_fact_is_repeated_only_with_its_value(later, match):
    assert compare(Claim("allergic to peanuts", "peanuts"), later, relation(same=1), safety=True).match is match


@pytest.mark.parametrize(("by_llm", "ground"), [(True, Ground.LLM), (False, Ground.MODEL)])
def test_a_comparison_says_who_judged(by_llm, ground):
    assert compare(EARLIER, LATER, replace(relation(), by_llm=by_llm)).ground is ground


@pytest.mark.parametrize(
    ("later", "swaps"),
    [
        (Claim("I have five cats", "five"), True),
        (Claim("I have five dogs", "five"), False),
        (Claim("I have four cats", "four"), False),
        (Claim("I have five cats"), False),
    ],
)
def test_a_swap_changes_the_value_and_nothing_else(later, swaps):
    assert swaps_only_the_value(Claim("I have four cats", "four"), later) is swaps


@pytest.mark.parametrize(
    ("value", "later", "is_part"),
    [
        ("eggs and soy", "I can eat eggs again", True),
        ("eggs, fish or soy", "fish is fine now", True),
        ("鸡蛋和花生", "我对鸡蛋不过敏了", True),
        ("eggs and soy", "soy and eggs are fine now", False),
        ("eggs and soy", "all my allergies are gone", False),
        ("Salem, Oregon", "I left Salem", False),
        ("", "I can eat eggs again", False),
    ],
)
def test_news_of_some_items_of_a_list_is_told_from_news_of_all(value, later, is_part):
    assert names_part_of_list(value, later) is is_part


@pytest.mark.parametrize(
    ("written", "digits"),
    [
        ("twenty-one", "21"),
        ("the 3rd", "the 3"),
        ("1,200", "1200"),
        ("twice a week", "2 times a week"),
        ("one of them", "one of them"),
        ("二十八岁", "28岁"),
        ("一九九一年", "1991年"),
        ("两万五", "25000"),
        ("一只猫", "只猫"),
    ],
)
def test_a_number_has_one_spelling(written, digits):
    assert with_digits(written).replace(" ", "") == digits.replace(" ", "")


@pytest.mark.parametrize(
    ("value", "ending", "match"),
    [
        ("ramipril 2.5 mg", "she took me off ramipril", Match.ENDS),
        ("20mg ramipril", "she took me off ramipril", Match.ENDS),
        ("雷米普利5毫克", "雷米普利停了", Match.ENDS),
        ("ramipril 5mg", "she took me off the 5mg statin", Match.UNSURE),
        ("5mg", "she took me off the 5mg", Match.UNSURE),
    ],
)
def test_a_stopped_medicine_is_known_by_its_name_without_the_dose(value, ending, match):
    earlier = Claim(f"on {value}", value, topic="medication")
    later = Claim(ending, cue=Cue.ENDING, topic="medication")

    assert compare(earlier, later, relation(ends=RETIRES_FROM), safety=True).match is match
