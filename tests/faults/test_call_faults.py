"""Fail the Nth SQL statement or model call of a formation or an erasure: the end is as if none had failed."""

import logging
import random
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from memories.inference.graphs.graph import Graph
from memories.jobs.recovery import run_recovery
from memories.jobs.runner import run_next
from memories.models import Candidate, Evidence, Job, JobState, Observation, QueueName, Subject
from memoryhub.handlers import HANDLERS
from tests.faults.invariants import tables_holding, violations
from tests.support.hub import skip_back_off

pytestmark = pytest.mark.django_db(transaction=True)

QUICK_SAMPLE = 5
WORD = "quillwort"
CONVERSATION = ("I work at Fenwick Dairy.", "okay, thank you", f"I grow {WORD}.", "I now work at Osprey Print.")


class Tripwire:
    """Counts calls while it is armed, and fails one of them."""

    def __init__(self, error):
        self.error, self.calls, self.fail_at, self.active = error, 0, None, False

    def __call__(self, function, *arguments, **options):
        if self.active:
            self.calls += 1
            if self.calls == self.fail_at:
                raise self.error("injected")
        return function(*arguments, **options)

    @contextmanager
    def armed(self, fail_at=None):
        self.calls, self.fail_at, self.active = 0, fail_at, True
        yield
        self.active = False
        assert self.calls >= (fail_at or 1), "the fault was never reached"


@pytest.fixture
def tripwires(monkeypatch, caplog):
    for package in ("memoryhub", "memories"):  # or the injected failures bury the counts
        caplog.set_level(logging.CRITICAL, package)
    sql, model = Tripwire(OperationalError), Tripwire(RuntimeError)
    answers, run_tokens = {}, Graph.run_tokens

    def remembered(*arguments):
        """The real models, asked once for each input."""
        if repr(arguments) not in answers:
            answers[repr(arguments)] = run_tokens(*arguments)
        return answers[repr(arguments)]

    monkeypatch.setattr(Graph, "run_tokens", lambda *arguments: model(remembered, *arguments))
    with connection.execute_wrapper(sql):
        yield {"sql": sql, "model": model}


@pytest.fixture
def choose(pytestconfig):
    """Which of so many calls to fail: all of them in the long run, else a seeded few."""

    def choose(calls):
        size = calls if pytestconfig.getoption("faults") else min(calls, QUICK_SAMPLE)
        print(f"\nfailing {size} of {calls} calls, one at a time")
        return sorted(random.Random(pytestconfig.getoption("fault_seed")).sample(range(1, calls + 1), size))

    return choose


def work_until_idle():
    """As the workers and the sweep would, with leases and back-off running out at once."""
    for _ in range(4):
        with suppress(OperationalError):
            while any(run_next(queue, HANDLERS) for queue in QueueName):
                pass
            Job.objects.filter(state=JobState.RUNNING).update(lease_until=timezone.now() - timedelta(hours=1))
            if not Job.objects.pending().exists():
                return
            run_recovery()
            skip_back_off()
    raise AssertionError("jobs are still pending")


def converse(hub, subject):
    messages = [{"role": "user", "content": line} for line in CONVERSATION]
    hub.send(subject, messages=messages, session="monday", observed_at="2025-03-03T09:00:00Z")


def state_of(name):
    subject = Subject.objects.get(name=name)
    family = ("revision__family__kind", "revision__family__confidence", "revision__family__current_revision__number")
    return {
        "observations": list(Observation.objects.filter(subject=subject).values_list("status")),
        "candidates": Counter(Candidate.objects.filter(subject=subject).values_list("kind", "text", "decision")),
        "evidence": Counter(Evidence.objects.filter(subject=subject).values_list(*family, "revision__text", "quote")),
        "tokens": subject.history_tokens,
    }


@pytest.mark.parametrize("kind", ["sql", "model"])
def test_a_formation_ends_the_same_whichever_call_fails(hub, tripwires, choose, kind):
    def form(subject, fail_at=None):
        converse(hub, subject)
        with tripwires[kind].armed(fail_at):
            work_until_idle()
        return state_of(subject)

    form("warm")
    expected = form("unharmed")
    assert expected["observations"] == [("done",)]
    assert "supersession" in {decision for _, _, decision in expected["candidates"]}
    for number in choose(tripwires[kind].calls):
        assert form(f"subject {number}", number) == expected, f"after a failure of call {number}"
    assert violations(connection.connection) == {}


def test_an_erasure_ends_complete_whichever_statement_fails(hub, tripwires, choose):
    def erase(fail_at=None):
        converse(hub, WORD)
        work_until_idle()
        hub.recall(f"Who grows {WORD}?", WORD)
        erasure = hub.post("/erasures", {"subject": WORD})["id"]
        with tripwires["sql"].armed(fail_at):
            work_until_idle()
        receipt = hub.get(f"/erasures/{erasure}")
        return receipt["status"], receipt["counts"], tables_holding(connection.connection, WORD)

    hub.send("neighbour", text="The ferry leaves from the north pier.")
    work_until_idle()
    neighbour = state_of("neighbour")
    status, counts, leftovers = erase()
    assert (status, leftovers) == ("done", [])
    for number in choose(tripwires["sql"].calls):
        assert erase(number) == ("done", counts, []), f"after a failure of statement {number}"
    assert state_of("neighbour") == neighbour
