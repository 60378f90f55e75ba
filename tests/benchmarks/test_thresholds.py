"""What each threshold for retiring a fact costs and finds, on hard pairs that are held out of training."""

import pytest

from memories.resolution.compare import RETIRES_FROM, RETIRES_SAFETY_FROM, UNSURE_FROM
from memories.resolution.relations.classifiers import get_classifier
from memories.resolution.relations.relation import RETIRING, Label
from memories.training.examples import DATA, read_pairs

pytestmark = pytest.mark.benchmark


def test_the_threshold_retires_few_true_facts_and_finds_most_changes():
    pairs = read_pairs(DATA / "calibration")
    relations = get_classifier().classify([pair.facts for pair in pairs])

    def share(labels, threshold):
        chances = [one.chance_of(*RETIRING) for one, pair in zip(relations, pairs, strict=True) if pair.label in labels]
        return 100 * sum(chance >= threshold for chance in chances) / len(chances)

    print("\nthreshold, % of true facts retired, % of changes found")
    for threshold in sorted({UNSURE_FROM, 0.5, 0.7, 0.9, RETIRES_FROM, RETIRES_SAFETY_FROM}):
        print(f"{threshold:.2f} {share([Label.BOTH], threshold):5.1f} {share(RETIRING, threshold):5.1f}")
    assert share([Label.BOTH], RETIRES_FROM) <= 3
    assert share(RETIRING, RETIRES_FROM) >= 50
