"""How well a project's own topic works from five examples, with no LLM. The sets are model-written and model-labelled.

Each topic is the only one in its policy. Of its 35 negatives, the first 25 are ordinary messages, and the last 10 are
on neighbouring subjects. The thresholds were set on the development topics.
"""

import json
from collections import defaultdict

import pytest

from memories.extraction.trial import try_topics
from memories.policy import Policy
from memories.policy.topics import CustomTopic
from tests.data import DATA

# Committed as it goes, or the planner would take the tables for empty.
pytestmark = [pytest.mark.benchmark, pytest.mark.django_db(transaction=True)]

ORDINARY = 25
LEAST_FOUND, MOST_FALSE = 80, 3


@pytest.mark.parametrize("name", ["development", "held_out"])
def test_a_topic_from_five_examples(db, name):
    filed, deleted = defaultdict(list), defaultdict(list)
    for line in (DATA / f"topics_{name}.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        topic = CustomTopic.model_validate({field: row[field] for field in CustomTopic.model_fields})
        negatives = row["negatives"]
        groups = {"found": row["positives"], "ordinary": negatives[:ORDINARY], "neighbouring": negatives[ORDINARY:]}
        for group, messages in groups.items():
            for message in messages:
                facts = try_topics(Policy(topics=[topic]), message).facts
                filed[group].append(any(fact.topic == topic.name for fact in facts))
                deleted[group].append(bool(try_topics(Policy(excluded_topics=[topic]), message).excluded))

    # Counts only: whoever reads the wrong cases has begun to tune on them.
    print(f"\n{name}")
    for title, results in (("as a topic", filed), ("as excluded", deleted)):
        results["false"] = results["ordinary"] + results["neighbouring"]
        print(f"{title:12}", ", ".join(f"{group} {share(hits):.1f}% of {len(hits)}" for group, hits in results.items()))
    assert share(filed["found"]) >= LEAST_FOUND and share(filed["false"]) <= MOST_FALSE


def share(hits):
    return 100 * sum(hits) / len(hits)
