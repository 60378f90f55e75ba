"""Writes as large as a request may be: what they cost, and what they cost everybody else."""

import random
import time
from contextlib import contextmanager
from statistics import mean

import psutil
import pytest
from django.db import connection

from memories.jobs.heartbeat import repeating
from memories.jobs.workers.presence import live_queues
from memories.models import Job, Observation, QueueName
from tests.benchmarks.chatter import Caller, conversation, line
from tests.benchmarks.test_write_path import OBSERVATIONS, WORKER, caller  # noqa: F401
from tests.support.live import MEMORYHUB, wait_until

pytestmark = pytest.mark.benchmark

LARGEST_BYTES = 1_900_000
MOST_EXTRA_MEGABYTES = 150
PROBES = 10


def filled(size, piece, separator):
    dice, pieces, length = random.Random(0), [], 0
    while length < size:
        pieces.append(piece(dice, len(pieces)))
        length += len(pieces[-1].encode()) + 2
    return separator.join(pieces)


def prose(size):
    return filled(
        size, lambda dice, number: f"Crate {number} went to shed {dice.randrange(99)} before the rain came.", " "
    )


def said(text):
    return {"session": "paste", "messages": [{"role": "user", "content": text}]}


WRITES = {
    "an event": lambda size: {"event": {"log": prose(size)}},
    "no spaces": lambda size: said("".join(random.Random(0).choices("abcdefghijklmnopqrstuvwxyz", k=size))),
    "short lines": lambda size: said(filled(size, lambda dice, number: f"row {number} ok", "\n")),
    "one fact": lambda size: {"facts": [{"text": prose(size)}]},
    "many facts": lambda size: {
        "facts": [{"text": f"Crate {n} is in shed {n % 97}."} for n in range(min(size // 100, 1000))]
    },
}
# The larger size of each pair. A fact costs little until it is very long.
SIZES = {
    "many facts": 20_000,
    "an event": 100_000,
    "no spaces": 40_000,
    "short lines": 150_000,
    "one fact": LARGEST_BYTES,
}


def cpu_seconds():
    """Of this process and of its PostgreSQL backend."""
    connection.ensure_connection()
    return time.process_time() + sum(psutil.Process(connection.connection.info.backend_pid).cpu_times()[:2])


@pytest.mark.parametrize("name", WRITES)
def test_ten_times_the_size_costs_at_most_twelve_times_the_cpu(transactional_db, hub, name):
    def cost(subject, size):
        body, start = WRITES[name](size), cpu_seconds()
        assert hub.observe(subject, **body)["status"] == "done"
        return cpu_seconds() - start

    cost("warm", 3000)
    small, large = cost("small", SIZES[name] // 10), cost("large", SIZES[name])
    print(f"\n{name}: {SIZES[name] // 1000} kB take {large:.1f} s of CPU, a tenth {small:.2f} s: {large / small:.1f}x")
    assert large / small <= 12


@contextmanager
def extra_megabytes(processes):
    """Gives a list that ends up with the most by which each process grew."""
    before = [process.memory_info().rss for process in processes]
    extra = [0.0] * len(processes)

    def sample():
        for index, process in enumerate(processes):
            extra[index] = max(extra[index], (process.memory_info().rss - before[index]) / 1e6)

    with repeating(0.01, sample):
        yield extra


def test_the_largest_writes_take_little_memory_and_hold_up_no_other_project(spawn, caller, hub, other_hub):  # noqa: F811
    dice = random.Random(0)
    spawn("episodes", WORKER)
    spawn("knowledge", [*MEMORYHUB, "worker", "--lanes", "knowledge,bulk"])
    wait_until(lambda: live_queues() == set(QueueName))
    theirs, ours = caller, Caller(caller.connection.port, other_hub.secret)

    def seconds_to_form():
        """The mean, which one long wait raises. Each has a subject of its own, so that they all cost the same."""
        delays = []
        for _ in range(PROBES):
            body = {"subject": f"probe {dice.random()}", "messages": [{"role": "user", "content": line(dice)}]}
            formed = Observation.objects.filter(pk=ours.post(OBSERVATIONS, body)["id"], status="done")
            row = wait_until(formed.first, pause=0.05)
            delays.append((row.finished_at - row.received_at).total_seconds())
        Job.objects.filter(project=hub.project).delete()
        return mean(delays)

    seconds_to_form()
    for number in range(150):
        hub.send(f"subject {number % 10}", messages=conversation(dice, 10))
    flood = seconds_to_form()

    processes = [child for child in psutil.Process().children(recursive=True) if "python" in child.name()]
    figures = {}
    for name, write in WRITES.items():
        body = {"subject": name, **write(LARGEST_BYTES)}
        with extra_megabytes(processes) as extra:
            theirs.post(OBSERVATIONS, body)
            delay = seconds_to_form()
        figures[name] = (delay / flood, max(extra))
        print(f"\n{name}: {max(extra):.0f} MB more; a write forms in {delay:.2f} s, behind a flood in {flood:.2f} s")
    assert all(ratio <= 5 and extra <= MOST_EXTRA_MEGABYTES for ratio, extra in figures.values())
