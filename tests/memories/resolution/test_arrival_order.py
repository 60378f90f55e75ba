import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from memories.history.state import periods_of
from memories.jobs.runner import run_next
from memories.models import Candidate, Family, Job, JobState, QueueName
from memoryhub.handlers import HANDLERS

VALUES = ("The theme is dark.", "The theme is light.", "The theme is now sepia.", "Correction: the theme is blue.")


def moment(month):
    return f"2025-{month:02}-01T00:00:00Z"


def statements(rng):
    """Few values and few dates, so that repeats and ties are the rule."""
    return [
        {
            "text": rng.choice(VALUES),
            "at": moment(rng.randint(1, 5)),
            "valid_from": rng.choice([None, None, moment(rng.randint(1, 5))]),
            "session": f"s{number}",
        }
        for number in range(5)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_keyed_facts_give_one_current_state_in_any_order_with_any_repeats(hub, seed):
    rng = random.Random(seed)
    stated = statements(rng)
    states = set()
    for subject in ("a", "b", "c"):
        for statement in rng.sample(stated + rng.sample(stated, 2), 7):
            hub.state(subject=subject, key="theme", **statement)
        [fact] = hub.facts(subject)
        states.add((fact["text"], fact["status"]))

    assert len(states) == 1


@pytest.mark.parametrize("order", [(0, 2, 1), (1, 2, 0), (2, 0, 1)])
def test_a_value_that_returns_has_the_same_history_in_any_order(hub, order):
    for index in order:
        candidate = hub.state(VALUES[index % 2], key="theme", at=moment(index + 1))

    family = hub.family(candidate["memory_id"])
    history = [(period.revision.text, period.start.month) for period in periods_of(family, hub.project.policy)]
    assert (history, family.confidence) == ([(VALUES[0], 1), (VALUES[1], 2), (VALUES[0], 3)], 0.84)


@pytest.mark.django_db(transaction=True)
def test_four_workers_make_one_fact_of_sixteen_copies(hub):
    for _ in range(16):
        hub.send(facts=[{"text": "I keep bees."}])

    def work(_):
        try:
            while run_next(QueueName.KNOWLEDGE, HANDLERS):
                pass
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as workers:
        list(workers.map(work, range(4)))

    [family] = Family.objects.all()
    assert set(Job.objects.values_list("state", flat=True)) == {JobState.DONE}
    assert (family.revisions.count(), family.current_revision.evidence.count()) == (1, 16)
    assert Candidate.objects.filter(decision="new").count() == 1
