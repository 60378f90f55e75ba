"""Labelled pairs of statements, and relations that a test gives in the local classifier's place."""

from typing import NamedTuple

import pytest

from memories.resolution.relations.local_classifier import LocalClassifier
from memories.resolution.relations.relation import Label, Relation
from tests.data import DATA

RETIRING = {"revision", "supersession"}


class Pair(NamedTuple):
    first: str
    second: str
    right: frozenset[str]


def load_pairs(name):
    pairs = []
    for line in (DATA / f"pairs_{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            right = frozenset(line.strip("[]").split())
        elif " | " in line:
            pairs.append(Pair(*line.split(" | "), right))
    return pairs


def relation(**chances):
    """What the given labels leave over goes to "both"."""
    return Relation({Label.BOTH: 1 - sum(chances.values())} | {Label(name): one for name, one in chances.items()})


@pytest.fixture
def relate(monkeypatch):
    """`relate("Oslo", "Bergen", replaces=0.5)` sets the relation of statements with those words. Others both hold.

    For what follows from a probability that no sentence reliably gets, such as one in the unsure band.
    """
    given = {}

    def relation_of(pair):
        matching = (one for (earlier, later), one in given.items() if earlier in pair.earlier and later in pair.later)
        return next(matching, relation())

    monkeypatch.setattr(LocalClassifier, "classify", lambda self, pairs: list(map(relation_of, pairs)))
    return lambda earlier, later, **chances: given.update({(earlier, later): relation(**chances)})
