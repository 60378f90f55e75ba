"""A full hub with its default settings, many memories, eight callers and a backlog that never empties."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from statistics import mean, median, quantiles

import psutil
import pytest

from tests.benchmarks.chatter import Caller, conversation, question
from tests.benchmarks.cloning import clone_subject
from tests.support.live import running_hub

pytestmark = pytest.mark.benchmark

MEMORIES_A_SUBJECT = 200
CLIENTS = 8
WAITING_WRITES = 60
RECALL = "/api/v1/recall"
GROWTH_TOLERANCE = 1.03


@dataclass(frozen=True)
class Footprint:
    """In MB. `whole` counts shared pages once; `python` leaves out the servers, whose caches fill up to a set size."""

    web_worker: float
    python: float
    whole: float


@dataclass(frozen=True)
class Phase:
    milliseconds: list[float]
    footprints: list[Footprint]
    postgres_seconds: float

    @property
    def p95(self):
        return quantiles(self.milliseconds, n=20)[-1]


def footprint(hub):
    sizes = []
    for process in (hub.process("up"), *hub.process("up").children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            info = process.memory_full_info()
            sizes.append((process.name(), getattr(info, "pss", info.rss) / 1e6))
    return Footprint(
        web_worker=max(worker.memory_info().rss for worker in hub.process("web").children()) / 1e6,
        python=sum(size for name, size in sizes if not name.startswith(("postgres", "valkey"))),
        whole=sum(size for _, size in sizes),
    )


def postgres_seconds(hub):
    """CPU time so far. The server's own figure includes the backends that have ended."""
    total = 0
    for process in (hub.process("postgres"), *hub.process("postgres").children()):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def caller_of(hub):
    return Caller(hub.settings["PORT"], hub.key)


def run_phase(hub, subjects, seconds, *, backlog=False, effort="fast"):
    """Any reply but a success fails the benchmark."""
    end, used = time.monotonic() + seconds, postgres_seconds(hub)

    def recall():
        caller, dice, times = caller_of(hub), random.Random(), []
        while time.monotonic() < end:
            times.append(
                caller.timed(RECALL, {"subject": dice.choice(subjects), "query": question(dice), "effort": effort})
            )
        return times

    def keep_a_backlog():
        caller, dice = caller_of(hub), random.Random(1)
        waiting = "SELECT count(*) FROM memories_job WHERE queue = 'episodes' AND state = 'waiting'"
        with hub.database() as database:
            while time.monotonic() < end:
                for _ in range(WAITING_WRITES - database.execute(waiting).fetchone()[0]):
                    body = {"subject": dice.choice(subjects), "messages": conversation(dice, 20)}
                    caller.post("/api/v1/observations", body)
                time.sleep(1)

    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        writers = [pool.submit(keep_a_backlog)] if backlog else []
        clients = [pool.submit(recall) for _ in range(CLIENTS)]
        footprints = []
        while time.monotonic() < end:
            footprints.append(footprint(hub))
            time.sleep(seconds / 30)
        for writer in writers:
            writer.result()
        milliseconds = [each for client in clients for each in client.result()]
    return Phase(milliseconds, footprints, postgres_seconds(hub) - used)


def count(hub, table, condition="true"):
    with hub.database() as database:
        return database.execute(f"SELECT count(*) FROM memories_{table} WHERE {condition}").fetchone()[0]


@pytest.fixture(scope="module")
def full_hub(pytestconfig):
    with running_hub(WEB_WORKERS=2, RATE_LIMIT=10**9) as hub:
        caller, dice = caller_of(hub), random.Random(0)
        for day in range(MEMORIES_A_SUBJECT // 20):
            body = {"messages": conversation(dice, 20), "session": f"day {day}"}
            caller.post("/api/v1/observations", {"subject": "subject", **body})
        hub.settle()
        copies = pytestconfig.getoption("soak_memories") // MEMORIES_A_SUBJECT
        with hub.database() as database:
            clone_subject(database, "subject", copies)
        hub.subjects = [f"subject {number}" for number in range(1, copies + 1)]

        query = {"query": question(dice), "limit": 3}
        original, copy = (caller_of(hub).post(RECALL, {"subject": s, **query}) for s in ("subject", hub.subjects[-1]))
        assert [m["text"] for m in copy["memories"]] == [m["text"] for m in original["memories"]] != []
        yield hub


@pytest.fixture(scope="module")
def phases(full_hub, pytestconfig):
    seconds, memories = pytestconfig.getoption("soak_seconds"), count(full_hub, "family")
    with full_hub.database() as database:
        (size,) = database.execute("SELECT pg_database_size(current_database())").fetchone()
    run_phase(full_hub, full_hub.subjects, 5, effort="thorough")  # so that web workers hold the reranker too
    quiet = run_phase(full_hub, full_hub.subjects, seconds / 5)
    busy = run_phase(full_hub, full_hub.subjects, seconds, backlog=True)
    print(f"\n{memories} memories in {len(full_hub.subjects)} subjects, {CLIENTS} clients")
    for name, phase, length in (("no backlog", quiet, seconds / 5), ("backlog", busy, seconds)):
        rate = len(phase.milliseconds) / length
        print(f"{name}: {rate:.0f} recalls/s, p50 {median(phase.milliseconds):.0f} ms, p95 {phase.p95:.0f} ms")
    formed = count(full_hub, "family") - memories
    a_recall = quiet.postgres_seconds / len(quiet.milliseconds)
    a_memory = (busy.postgres_seconds - a_recall * len(busy.milliseconds)) / formed
    print(f"{formed / seconds:.0f} memories/s formed meanwhile")
    print(f"PostgreSQL: {a_recall * 1000:.1f} ms of CPU a recall, {a_memory * 1000:.1f} a memory formed")
    print(f"PostgreSQL: {size / memories / 1000:.1f} kB a memory")
    return quiet, busy


def test_no_job_fails_and_no_process_restarts(full_hub, phases):
    assert count(full_hub, "job", "error <> '' OR attempts > 1") == 0
    assert count(full_hub, "job", "state = 'waiting'") > 0
    assert '"level": "error"' not in full_hub.output and "restarting" not in full_hub.output


def test_a_backlog_slows_recall_by_at_most_two_and_a_half(phases):
    quiet, busy = phases
    print(f"\nrecall p95 under a backlog: {busy.p95 / quiet.p95:.2f}x")
    assert busy.p95 / quiet.p95 <= 2.5


def test_memory_does_not_grow(phases):
    sizes = [each.python for each in phases[1].footprints]
    fifth = len(sizes) // 5
    early, late = mean(sizes[fifth : 2 * fifth]), mean(sizes[-fifth:])
    print(f"\nPython processes: {early:.0f} MB in the second fifth, {late:.0f} MB in the last: {late / early:.3f}x")
    assert late / early <= GROWTH_TOLERANCE


def test_a_web_worker_stays_under_700_mb_and_the_whole_under_5_gb(phases):
    footprints = [each for phase in phases for each in phase.footprints]
    web_worker, whole = max(each.web_worker for each in footprints), max(each.whole for each in footprints)
    print(f"\npeak memory: a web worker {web_worker:.0f} MB, everything {whole:.0f} MB")
    assert web_worker < 700 and whole < 5000


def test_a_warm_restart_is_ready_within_20_seconds(full_hub, phases):
    full_hub.stop()
    start = time.monotonic()
    full_hub.start()
    seconds = time.monotonic() - start
    print(f"\nwarm restart: ready in {seconds:.1f} s")
    assert seconds <= 20
