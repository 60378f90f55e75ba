"""PgBouncer and the Redis primary die under real traffic, on a hub that has both a pooler and Sentinels."""

import random
import signal
import time
from contextlib import contextmanager

import psutil
import pytest

from tests.faults.invariants import violations
from tests.faults.outcome import check_outcome, wait_until_formed
from tests.faults.test_frozen_database import frozen
from tests.faults.traffic import Traffic, said, send
from tests.support.live import is_ready, wait_until
from tests.support.pooled_hub import running_pooled_hub
from tests.support.redis_servers import DATABASE, PASSWORD, SENTINEL_PASSWORD, running_sentinels

FAULTS_A_ROUND = 40
WRITE = {"subject": "probe", "messages": [said("The probe came back.")]}


@pytest.fixture(scope="module")
def watched():
    with running_sentinels() as watched:
        yield watched


@pytest.fixture(scope="module")
def hub(watched):
    with running_pooled_hub(watched.url, {}, JOB_LEASE_SECONDS=2, JOB_BACKOFF_SECONDS=0.05, JOB_MAX_ATTEMPTS=20) as hub:
        yield hub


def recovered(hub):
    with hub.client() as client:
        wait_until_formed(client, send(client, "/observations", WRITE).json()["id"])
    wait_until(lambda: is_ready(hub.url))
    with hub.database() as database:
        assert violations(database) == {}


def kill_pooler(hub, dice):
    """While a transaction that has written is open, so that the kill cuts one off."""
    with hub.database() as database:
        writing = "SELECT 1 FROM pg_stat_activity WHERE backend_xid IS NOT NULL AND backend_type = 'client backend'"
        wait_until(lambda: database.execute(writing).rowcount, pause=0.002)
    hub.pooler.kill()
    time.sleep(dice.uniform(0, 1.5))
    hub.pooler.start()


@contextmanager
def failing_over(hub, watched):
    """The primary is stopped in the block. Callers are served before the Sentinels have agreed."""
    wait_until(watched.can_fail_over)
    old = watched.primary
    yield old
    with hub.client() as client:
        assert client.post("/observations", json=WRITE).status_code == 202
        assert client.post("/recall", json={"subject": "probe", "query": "probe"}).status_code == 200
    wait_until(lambda: watched.primary is not old)
    recovered(hub)


def cached_subjects(server):
    return {int(key.split(b":")[1]) for key in server.client(DATABASE).scan_iter("subject:*")}


def test_kills_of_the_pooler_and_the_redis_primary_lose_nothing(hub, watched, pytestconfig):
    rounds, seed = (pytestconfig.getoption("faults") or 0) // FAULTS_A_ROUND or 1, pytestconfig.getoption("fault_seed")
    dice, traffic = random.Random(seed), Traffic(hub, seed)
    processes = {name: hub.process(name) for name in ("web", "episodes", "knowledge", "scheduler")}
    with traffic.flowing():
        for _ in range(rounds):
            for _ in range(3):
                time.sleep(dice.uniform(0.3, 1.5))
                kill_pooler(hub, dice)
                recovered(hub)
            with failing_over(hub, watched) as old:
                old.kill()
            old.start()
    hub.settle()

    check_outcome(hub, traffic)
    assert traffic.accepted and traffic.erasures
    assert processes == {name: hub.process(name) for name in processes}, "a process died instead of reconnecting"
    with hub.client() as client:
        assert send(client, "/recall", {"subject": "probe", "query": "probe"}).json()["degraded"] == []
    with hub.database() as database:
        living = dict(database.execute("SELECT name, id FROM memories_subject").fetchall())
    assert living["probe"] in cached_subjects(watched.primary)
    assert all(cached_subjects(server) <= set(living.values()) for server in watched.servers)
    assert not any(secret in hub.output for secret in (PASSWORD, SENTINEL_PASSWORD))
    print(
        f"\n{3 * rounds} kills of PgBouncer and {rounds} of the Redis primary: {len(traffic.accepted)} observations "
        f"formed once each, {traffic.recalls} recalls, {len(traffic.erasures)} erasures"
    )


def test_a_frozen_primary_is_left_for_the_new_one(hub, watched, pytestconfig):
    if not pytestconfig.getoption("faults"):
        pytest.skip("a waiting worker takes 15 seconds to notice: `make faults` runs it")
    try:
        with failing_over(hub, watched) as old:
            old.child.process.send_signal(signal.SIGSTOP)
    finally:
        for server in watched.servers:
            server.child.process.send_signal(signal.SIGCONT)
    wait_until(watched.can_fail_over)
    recovered(hub)


def test_callers_get_503_while_the_pooler_waits_for_postgresql(hub):
    with hub.database() as database:
        postgres = psutil.Process(database.info.backend_pid).parent()
    with hub.client() as client, frozen(postgres):
        reply = client.post("/observations", json=WRITE, timeout=30)
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "2")
    recovered(hub)
