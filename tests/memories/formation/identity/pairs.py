"""Labelled pairs of statements, and the decision on the second with no database."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memories.formation.extract import guess_type
from memories.formation.identity.claims import read_claim
from memories.formation.identity.compare import compare
from memories.formation.identity.decide import Standing, decide
from memories.inference.embedder import get_embedder
from memories.inference.entailment import get_entailment
from memories.language.cues import admits_error, without_preamble
from tests.memories.formation.test_extract import facts_in

RETIRING = {"revision", "supersession"}


class Pair(NamedTuple):
    first: str
    second: str
    right: frozenset[str]


def load_pairs(name):
    pairs = []
    for line in (Path(__file__).parent / f"pairs_{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            right = frozenset(line.strip("[]").split())
        elif " | " in line:
            pairs.append(Pair(*line.split(" | "), right))
    return pairs


def decision_in_chat(first, second):
    """On the second line's first fact, against the first line's last."""
    known, said = facts_in(first), facts_in(second)
    if not (known and said):
        return "new" if said else "none"
    later = replace(read_claim(said[0].text, said[0].cue), admits_error=admits_error(second))
    return decision_on(without_preamble(known[-1].text), said[0].text, later)


def decision_on(first, second, later=None):
    earlier, later = read_claim(first), later or read_claim(second)
    vectors = get_embedder().embed([first, without_preamble(second)])
    comparison = compare(earlier, later, float(vectors[0] @ vectors[1]), get_entailment())
    return decide(comparison, later.cue, Standing(safety="safety" in map(guess_type, (first, second)))).decision
