"""A sample of the labelled pairs, with the real models. The benchmark runs them all."""

import pytest

from memories.formation.identity.claims import read_claim
from memories.formation.identity.compare import Relation, compare
from memories.formation.identity.numbers import with_digits
from memories.inference.entailment import Reading
from tests.memories.formation.identity.pairs import RETIRING, decision_in_chat, decision_on, load_pairs


class Credulous:
    """A model that finds entailment everywhere, to show what code alone rules out."""

    def read(self, premise, hypothesis):
        return Reading(entails=1, contradicts=0)


@pytest.mark.parametrize(("name", "decide"), [("tuning", decision_on), ("chat", decision_in_chat)])
def test_nearly_every_decision_is_right_and_none_retires_a_true_fact(name, decide):
    sample = load_pairs(name)[::12]
    wrong = {pair: decision for pair in sample if (decision := decide(*pair[:2])) not in pair.right}

    assert len(wrong) <= 0.05 * len(sample), wrong
    assert not RETIRING & set(wrong.values()), wrong


def test_what_only_sounds_like_a_replacement_leaves_both_facts():
    decisions = {pair[:2]: decision_in_chat(*pair[:2]) for pair in load_pairs("near_misses")}

    assert decisions == dict.fromkeys(decisions, "new")


@pytest.mark.parametrize(
    ("first", "second", "decision"),
    [
        ("My surname is Clark.", "I spelled it wrong, my surname is Clarke.", "revision"),
        ("I got married in 2010.", "I got married in 2014.", "contradiction"),
        ("I joined the company in 2018.", "Correction: I joined the company in 2019.", "revision"),
        ("I'm allergic to cats.", "I've outgrown my cat allergy.", "contradiction"),
        ("I have no children.", "My daughter is in third grade.", "contradiction"),
        ("I'm a teacher.", "I retired last month.", "supersession"),
        ("I live in Leeds.", "I live with my aunt in Leeds.", "refinement"),
        ("i live in berlin", "i moved to hamburg last month", "supersession"),
        ("我有两个孩子。", "我有三个孩子了。", "supersession"),
        ("我在学舞蹈。", "我在学芭蕾。", "refinement"),
    ],
)
def test_a_difference_that_the_models_overlook_still_counts(first, second, decision):
    assert decision_in_chat(first, second) == decision


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I live in Leeds.", "I moved to decaf."),
        ("I have an iPhone.", "I switched to an Android tablet."),
        ("我的房子是两居室。", "我的房子现在是学区房。"),
    ],
)
def test_a_doubtful_change_retires_nothing(first, second):
    assert decision_in_chat(first, second) not in RETIRING


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("My badge is 4471.", "My badge is 4417."),
        ("My son is called Eric.", "My son is called Erik."),
        ("My wife is called Ann.", "My wife is called Anne."),
        ("I eat eggs.", "I don't eat eggs."),
        ("I live in Leeds.", "I will live in Leeds."),
        ("I am a pilot.", "My sister is a pilot."),
        ("我儿子叫小明。", "我儿子叫小鸣。"),
        ("我有两个孩子。", "我有三个孩子。"),
        ("I keep bees. " * 50 + "I like tea.", "I keep bees. " * 50 + "I hate tea."),
    ],
)
def test_no_reading_of_the_model_merges_other_digits_names_or_polarity(first, second):
    comparison = compare(read_claim(first), read_claim(second), 0.99, Credulous())

    assert comparison.relation in (Relation.APART, Relation.CONFLICT)


def test_a_change_to_one_part_of_a_statement_does_not_retire_the_rest():
    assert decision_on("I live in Porto and I have two cats.", "I moved to Lyon.") == "contradiction"


def test_a_cue_speaks_only_for_its_own_clause():
    assert decision_on("I have two cats.", "I quit rowing. I have three cats.") != "supersession"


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
