"""How often resolution decides rightly, from the API to the stored fact, and how much of the large model it uses."""

import gzip
import json
import os
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import pytest

from memories.models import Candidate
from tests.support.chat import FEB, JAN, MAY
from tests.support.pairs import RETIRING, load_pairs

pytestmark = pytest.mark.benchmark

CONVERSATIONS = "BENCH_CONVERSATIONS"
LEAST_RIGHT = 0.8
# Calling everything new would get no pair of the other kinds right.
LEAST_RIGHT_OF_A_KIND = 0.4
# More facts than are compared, so that the neighbour search has to find the right one. No pair bears on them.
BYSTANDERS = (
    "I am left-handed.",
    "I am good at origami.",
    "My niece plays the tuba.",
    "I wear size 41 shoes.",
    "我怕蜘蛛。",
)


def decision_on(hub, subject, pair):
    """The decision on the second statement, and whether it cost a fact that is still true."""
    hub.observe(subject, facts=[{"text": text} for text in BYSTANDERS], observed_at=JAN)
    known = hub.state(pair.first, subject=subject, at=FEB, session="first")["memory_id"]
    decision = hub.state(pair.second, subject=subject, at=MAY, session="second")["decision"]
    facts = hub.facts(subject)
    bystanders = {fact["text"] for fact in facts if fact["status"] == "active"}
    (old,) = (fact for fact in facts if fact["id"] == known)
    lost_first = decision in RETIRING or old["status"] == "merged"
    return decision, not bystanders >= set(BYSTANDERS) or (lost_first and not RETIRING & pair.right)


def test_decisions_on_the_held_out_pairs(hub):
    right, retired = defaultdict(list), 0
    for number, pair in enumerate(load_pairs("held_out")):
        decision, lost_a_true_fact = decision_on(hub, f"case-{number}", pair)
        right[" or ".join(sorted(pair.right))].append(decision in pair.right)
        retired += lost_a_true_fact

    everything = [is_right for results in right.values() for is_right in results]
    print()
    for label, results in {**right, "all": everything}.items():
        print(f"{label:32}{mean(results):6.1%} of {len(results)}")
    print(f"{retired} true facts retired")
    assert retired == 0
    assert mean(everything) >= LEAST_RIGHT
    assert min(map(mean, right.values())) >= LEAST_RIGHT_OF_A_KIND


@pytest.mark.skipif(CONVERSATIONS not in os.environ, reason=f"{CONVERSATIONS} names no file of conversations")
def test_passes_of_the_large_model_a_fact_over_long_conversations(hub):
    """One subject a line, gzipped or not: {subject, sessions: [{session, observed_at, messages}]}."""
    path = Path(os.environ[CONVERSATIONS])
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            for session in row["sessions"]:
                hub.observe(row["subject"], **session)

    facts = list(Candidate.objects.filter(kind="semantic").exclude(decision="rejected"))
    passes = [fact.entailment_passes for fact in facts]
    print(f"{len(facts)} facts, {sum(passes) / len(facts):.2f} passes a fact, at most {max(passes)}")
    print(dict(Counter(fact.decision for fact in facts).most_common()))
    assert sum(passes) <= 6 * len(facts)
