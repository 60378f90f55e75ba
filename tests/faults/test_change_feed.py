"""Readers of the feed, and a webhook, while writers race and real processes are killed."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from memories.jobs.recovery import run_recovery
from memories.models import Job
from memoryhub.embedded.supervisor import Supervisor
from tests.support.feed import Follower
from tests.support.hub import Hub
from tests.support.live import MEMORYHUB, wait_until

WRITERS, ROUNDS = 4, 12
QUICK = {"JOB_LEASE_SECONDS": 1.5, "JOB_BACKOFF_SECONDS": 0.01, "WEBHOOK_NETWORKS": "127.0.0.1"}


def closing_its_connection(work):
    def run(*arguments):
        try:
            return work(*arguments)
        finally:
            connection.close()

    return run


def test_under_concurrent_writers_and_killed_workers_a_reader_misses_nothing(hub, spawn, settings, receiver, tmp_path):
    settings.JOB_BACKOFF_SECONDS = QUICK["JOB_BACKOFF_SECONDS"]
    webhook = hub.post("/webhooks", {"url": receiver.url})
    command = [sys.executable, "-m", "tests.faults.recording_worker", "worker", "--lanes=episodes", tmp_path / "deaths"]
    workers = [spawn(f"worker-{number}", command, **QUICK) for number in range(2)]
    scheduler = spawn("scheduler", [*MEMORYHUB, "scheduler"], **QUICK)
    supervisor, done = Supervisor([*workers, scheduler]), threading.Event()
    # The scheduler dies with the fifth message sent and not yet answered.
    receiver.answers += [*[204] * 4, lambda handler: scheduler.process.kill()]

    def write(number):
        writer, expected = Hub(hub.project, hub.secret), {}
        for turn in range(ROUNDS):
            crates = [{"subject": f"s{(number + step) % 6}", "event": {"crate": f"{number}.{turn}"}} for step in (0, 1)]
            first = writer.post("/observations/batch", {"observations": crates})["items"][0]["id"]
            if turn % 4 == 3:
                memory = writer.get(f"/observations/{first}", wait=120)["candidates"][0]["memory_id"]
                for action in ("forget", "restore"):
                    writer.post(f"/memories/{memory}/{action}")
                writer.call("DELETE", f"/memories/{memory}")
                expected[memory] = ["formed", "forgotten", "restored", "deleted"]
        return expected

    def follow(limit):
        feed = Follower(Hub(hub.project, hub.secret), limit=limit)
        while not done.wait(0.02):
            feed.catch_up()
        feed.assert_in_step()
        return feed

    def tended(condition):
        supervisor.restart_ended()
        run_recovery()
        return condition()

    with ThreadPoolExecutor(WRITERS + 2) as pool:
        readers = [pool.submit(closing_its_connection(follow), limit) for limit in (3, 100)]
        writers = [pool.submit(closing_its_connection(write), number) for number in range(WRITERS)]
        try:
            wait_until(lambda: tended(lambda: all(writer.done() for writer in writers)))
            wait_until(lambda: tended(lambda: not Job.objects.pending().filter(queue="episodes").exists()))
        finally:
            done.set()
    one, other = (reader.result() for reader in readers)

    assert len(list((tmp_path / "deaths").iterdir())) == 3
    assert one.seen == other.seen
    assert [change["id"] for change in one.seen] == list(range(1, len(one.seen) + 1))
    told = {}
    for change in one.seen:
        told.setdefault(change["memory_id"], []).append(change["type"])
    expected = {pk: types for writer in writers for pk, types in writer.result().items()}
    assert told == {pk: ["formed"] for pk in one.copies} | expected
    assert len(told) == 2 * WRITERS * ROUNDS

    wait_until(lambda: tended(lambda: receiver.messages and receiver.messages[-1].data == one.seen[-1]))
    received = [message.verified(webhook["secret"])["data"] for message in receiver.messages]
    assert received == one.seen[:5] + one.seen[4:]
    assert receiver.messages[4].headers["webhook-id"] == receiver.messages[5].headers["webhook-id"]
