"""Real processes die under real traffic; `memoryhub up` starts them again."""

import random
import time
from collections import Counter
from contextlib import contextmanager, suppress

import httpx
import psutil
import psycopg
import pytest

from tests.faults.invariants import violations
from tests.faults.outcome import check_outcome, formed, wait_until_formed
from tests.faults.traffic import Traffic, said, send
from tests.support.live import PATIENCE_SECONDS, is_ready, running_hub, wait_until

PROCESSES = ("episodes", "knowledge", "scheduler", "web", "valkey", "postgres")
FAULTS = (*PROCESSES, "a web worker", "a database backend", "flush")
FAULTS_AT_ONCE = 5


@pytest.fixture(scope="module")
def live_hub():
    # Enough attempts that no job fails for having met several of the kills.
    with running_hub(JOB_LEASE_SECONDS=2, JOB_BACKOFF_SECONDS=0.05, JOB_MAX_ATTEMPTS=20) as live_hub:
        yield live_hub


@contextmanager
def held_down(live_hub, name):
    """Kill a server, and keep its supervisor from noticing until the block ends."""
    supervisor = live_hub.process("up")
    supervisor.suspend()
    try:
        process = live_hub.process(name)
        for each in (process, *process.children()):
            with suppress(psutil.NoSuchProcess):
                each.kill()
        wait_until(lambda: live_hub.process(name) is None)
        yield
    finally:
        supervisor.resume()


def inject(live_hub, fault):
    """False where the target is down already."""
    with suppress(psutil.NoSuchProcess, psycopg.OperationalError):
        if fault == "flush":
            return live_hub.folder.listening(live_hub.folder.valkey_socket) and live_hub.redis().flushall()
        if fault == "a database backend":
            with live_hub.database() as database:
                psutil.Process(database.info.backend_pid).kill()
            return True
        process = live_hub.process("web" if fault == "a web worker" else fault)
        if process and fault == "a web worker":
            process = next(iter(process.children()), None)
        if process:
            process.kill()
            return True
    return False


def test_a_write_while_redis_is_down_is_accepted_and_formed_once(live_hub):
    with live_hub.client() as client:
        with held_down(live_hub, "valkey"):
            reply = client.post("/observations", json={"subject": "cy", "event": {"note": "The kiln was relined."}})
            assert reply.status_code == 202
            assert client.post("/recall", json={"subject": "cy", "query": "kiln"}).status_code == 200
            assert httpx.get(f"{live_hub.url}/readyz", trust_env=False).json()["detail"] == "Redis is unavailable."
        observation_id = reply.json()["id"]
        wait_until_formed(client, observation_id)
    with live_hub.database() as database:
        assert formed(database, [observation_id]) == {observation_id: ("done", 1, 0)}


def test_callers_get_503_while_postgresql_is_down_and_service_after(live_hub):
    write = {"subject": "cy", "event": {"note": "The glaze cracked."}}
    with live_hub.client() as client:
        with held_down(live_hub, "postgres"):
            reply = client.post("/observations", json=write, timeout=15)
            assert (reply.status_code, reply.headers["Retry-After"]) == (503, "2")
            assert "database" in reply.json()["detail"]
            assert client.get(f"{live_hub.url}/healthz").status_code == 200
            assert not is_ready(live_hub.url)
        wait_until(lambda: is_ready(live_hub.url))
        assert client.post("/observations", json=write).status_code == 202


def test_random_kills_lose_nothing_double_nothing_and_revive_nothing(live_hub, pytestconfig):
    wanted, seed = pytestconfig.getoption("faults") or len(FAULTS), pytestconfig.getoption("fault_seed")
    dice, traffic, injected, deck = random.Random(seed), Traffic(live_hub, seed), Counter(), []
    with traffic.flowing(), live_hub.client() as client:
        while injected.total() < wanted:
            for _ in range(FAULTS_AT_ONCE):
                time.sleep(dice.uniform(0.1, 1.2))
                deck = deck or dice.sample(FAULTS, len(FAULTS))
                if inject(live_hub, fault := deck.pop()):
                    injected[fault] += 1
                else:
                    deck.insert(0, fault)
            probe = send(client, "/observations", {"subject": "probe", "messages": [said("The probe came back.")]})
            wait_until_formed(client, probe.json()["id"])
            with live_hub.database() as database:
                assert violations(database) == {}
            print(f"{injected.total()} of {wanted} faults: recovered")
    # The writes outpace workers that keep dying, so a long run leaves a long backlog.
    live_hub.settle(seconds=PATIENCE_SECONDS + 5 * wanted)

    check_outcome(live_hub, traffic)
    print(
        f"\n{injected.total()} faults {dict(injected)}: {len(traffic.accepted)} observations formed once each, "
        f"{traffic.recalls} recalls, {len(traffic.erasures)} erasures"
    )
