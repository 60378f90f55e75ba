"""How often identity decides rightly, and how much of the entailment model it uses."""

import gzip
import json
import os
from collections import Counter
from pathlib import Path

import pytest

from memories.models import Candidate
from tests.memories.formation.identity.pairs import RETIRING, decision_in_chat, decision_on, load_pairs

pytestmark = pytest.mark.benchmark

CONVERSATIONS = "BENCH_CONVERSATIONS"


@pytest.mark.parametrize("name", ["tuning", "held_out", "chat", "chat_held_out"])
def test_decisions_on_the_labelled_pairs(name):
    decide = decision_in_chat if name.startswith("chat") else decision_on
    decided = [(pair, decide(pair.first, pair.second)) for pair in load_pairs(name)]
    wrong = [(pair, decision) for pair, decision in decided if decision not in pair.right]
    retired = sum(decision in RETIRING and not RETIRING & pair.right for pair, decision in wrong)

    for pair, decision in wrong:
        print(f"  {decision}, not {' or '.join(sorted(pair.right))}: {pair.first} | {pair.second}")
    print(f"{name}: {1 - len(wrong) / len(decided):.1%} of {len(decided)} right, {retired} true facts retired")
    assert retired == 0


@pytest.mark.skipif(CONVERSATIONS not in os.environ, reason=f"{CONVERSATIONS} names no file of conversations")
def test_entailment_passes_a_fact_over_long_conversations(hub):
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
