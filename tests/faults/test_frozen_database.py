"""PostgreSQL stops without closing its connections, as under a paused virtual machine or a stalled disk."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psutil
import psycopg
import pytest

from memoryhub.ops import database_watch
from memoryhub.ops.database_watch import WatchedConnection
from tests.support.live import is_ready, wait_until

CALLERS = 6
WRITE = {"subject": "frozen", "event": {"note": "The pond iced over."}}


@contextmanager
def frozen(process):
    stopped = []
    try:
        process.suspend()
        for child in process.children():
            with suppress(psutil.NoSuchProcess):
                child.suspend()
                stopped.append(child)
        yield
    finally:
        for each in (process, *stopped):
            with suppress(psutil.NoSuchProcess):
                each.resume()


@pytest.fixture
def watched(settings, monkeypatch):
    monkeypatch.setattr(database_watch, "SILENCE_SECONDS", 1)
    with WatchedConnection.connect(settings.DATABASE_URL, autocommit=True) as connection:
        yield connection


def test_a_statement_that_is_only_long_runs_to_its_end(watched):
    assert watched.execute("SELECT 7 FROM pg_sleep(3.5)").fetchone() == (7,)


def test_a_session_that_is_frozen_on_its_own_is_given_up(watched):
    with frozen(psutil.Process(watched.info.backend_pid)), pytest.raises(psycopg.OperationalError, match="stopped"):
        watched.execute("SELECT 7")
    assert watched.closed


def test_callers_get_503_while_postgresql_is_frozen_and_service_after(live_hub):
    def write(_=None):
        return client.post("/observations", json=WRITE, timeout=30)

    with live_hub.client() as client, ThreadPoolExecutor(CALLERS) as callers, live_hub.database() as database:
        assert {reply.status_code for reply in callers.map(write, range(CALLERS))} == {202}
        live_hub.settle()
        with database.transaction():
            # One request is in the middle of a statement when the server freezes.
            database.execute("SELECT FROM memories_subject WHERE name = 'frozen' FOR UPDATE")
            under_way = callers.submit(write)
            wait_until(lambda: database.execute("SELECT 1 FROM pg_locks WHERE NOT granted").rowcount)
            with frozen(live_hub.process("postgres")):
                replies = [*callers.map(write, range(CALLERS)), under_way.result()]
                assert {(reply.status_code, reply.headers["Retry-After"]) for reply in replies} == {(503, "2")}
                probes = [httpx.get(f"{live_hub.url}/{p}", trust_env=False, timeout=30) for p in ("healthz", "readyz")]
                assert [probe.status_code for probe in probes] == [200, 503]
        wait_until(lambda: is_ready(live_hub.url))
        formed = client.get(f"/observations/{write().json()['id']}", params={"wait": 50})
    assert formed.json()["status"] == "done"
