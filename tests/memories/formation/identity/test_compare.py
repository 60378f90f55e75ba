"""A sample of the labelled pairs, with the real models. The benchmark runs them all."""

import pytest

from memories.formation.identity.claims import read_claim
from memories.formation.identity.compare import Relation, compare
from memories.formation.identity.numbers import with_digits
from memories.inference.entailment import Reading
from tests.memories.formation.identity.pairs import RETIRING, decision_on, load_pairs

SAMPLE = load_pairs("tuning")[::12]


class Credulous:
    """A model that finds entailment everywhere, to show what code alone rules out."""

    def read(self, premise, hypothesis):
        return Reading(entails=1, contradicts=0)


def test_nearly_every_decision_is_right_and_none_retires_a_true_fact():
    wrong = {pair: decision for pair in SAMPLE if (decision := decision_on(*pair[:2])) not in pair.right}

    assert len(wrong) <= 0.05 * len(SAMPLE), wrong
    assert not RETIRING & set(wrong.values()), wrong


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("My badge is 4471.", "My badge is 4417."),
        ("My son is called Eric.", "My son is called Erik."),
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
