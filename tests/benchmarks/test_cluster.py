"""A coordinator and its worker nodes on this one machine: what a request costs there, and how the load spreads."""

import random
import time
from contextlib import ExitStack

import pytest

from tests.benchmarks.chatter import conversation, question
from tests.benchmarks.cloning import clone_subject
from tests.benchmarks.sites import RECALL, Site, in_turns, ratios
from tests.faults.outcome import check_formed_once
from tests.faults.traffic import SUBJECTS, Traffic
from tests.support.cluster import HubOn, gathered, needs_citus, running_cluster
from tests.support.live import wait_until

pytestmark = [pytest.mark.benchmark, needs_citus]

# Citus's default, and a number that is moved sooner.
SHARDS, FEW_SHARDS = 32, 12
MEMORIES_A_SUBJECT = 200
RECALLS, WRITES = 400, 60


def site_on(cluster, stack, tmp_path, settings, number):
    return Site(stack, tmp_path / str(number), cluster.url, f"{settings.REDIS_URL}?db={number}")


def shares(counts):
    return [round(count / sum(counts), 3) for count in counts]


def test_a_recall_takes_at_most_one_and_a_half_times_as_long_as_on_one_node(settings, tmp_path):
    with ExitStack() as stack:
        alone, cluster = (stack.enter_context(running_cluster(workers, SHARDS)) for workers in (0, 2))
        alone.coordinator.run("DROP EXTENSION citus CASCADE")
        sites = [site_on(one, stack, tmp_path, settings, number) for number, one in enumerate((alone, cluster), 1)]
        sites[1].run("distribute")
        alone.coordinator.run("ANALYZE")
        for site in sites:
            site.start("web")
        slowed = ratios(in_turns(sites, random.Random(0)), "one node", "cluster")
    assert slowed["recall"] <= 1.5


def cpu_of(cluster, what, count, work):
    """Print the milliseconds of CPU that each of `count` took, and return each worker node's seconds."""
    nodes = [cluster.coordinator, *cluster.workers]
    before = [node.cpu_seconds() for node in nodes]
    work()
    coordinator, *workers = (node.cpu_seconds() - earlier for node, earlier in zip(nodes, before, strict=True))
    print(f"CPU for {what}: coordinator {coordinator / count * 1000:.1f} ms, workers {sum(workers) / count * 1000:.1f}")
    return workers


def assert_served_evenly(cluster, site, subjects):
    dice, caller = random.Random(0), site.caller()

    def recall():
        for number in dice.choices(range(1, subjects), k=RECALLS):
            assert caller.post(RECALL, {"subject": f"user {number}", "query": question(dice)})["memories"]

    used = cpu_of(cluster, "a recall", RECALLS, recall)
    held, served = (cluster.rows_by_worker(table) for table in ("memories_family", "retrieval_loggedrecall"))
    print(f"{sum(held)} memories: held {shares(held)}, recalls served {shares(served)}, their CPU {shares(used)}")
    assert all(0.4 <= share <= 0.6 for counts in (held, served, used) for share in shares(counts))


def measure_writes(cluster, hub):
    dice = random.Random(0)

    def write():
        with hub.client() as client:
            for number in range(WRITES):
                body = {"subject": f"writer {number}", "session": "chat", "messages": conversation(dice, 2)}
                client.post("/observations", json=body, headers={"Idempotency-Key": str(number)}).raise_for_status()
        hub.settle()

    cpu_of(cluster, "a write of two messages, and its forming", WRITES, write)
    sizes = """
        SELECT relname, (pg_total_relation_size(oid) / reltuples)::int FROM pg_class
        WHERE relname IN ('memories_subjectname', 'memories_idempotencykey', 'memories_job', 'memories_change')
        AND reltuples > 0
    """
    cluster.coordinator.run("ANALYZE memories_subjectname, memories_idempotencykey, memories_job, memories_change")
    print("bytes a row on the coordinator:", cluster.coordinator.run(sizes))
    print("its jobs:", cluster.coordinator.run("SELECT name, count(*) FROM memories_job GROUP BY name"))


def assert_grows_under_traffic(cluster, hub):
    traffic, held = Traffic(hub, 1), cluster.rows_by_worker("memories_family")
    with traffic.flowing():
        wait_until(lambda: traffic.erasures)
        cluster.add_worker()
        started, accepted, recalled = time.monotonic(), len(traffic.accepted), traffic.recalls
        cluster.coordinator.run("SELECT citus_rebalance_start()")
        cluster.coordinator.run("SELECT citus_rebalance_wait()")
        print(f"rebalanced in {time.monotonic() - started:.0f} s, under {len(traffic.accepted) - accepted} writes")
        print(f"and {traffic.recalls - recalled} recalls")
        assert len(traffic.accepted) > accepted and traffic.recalls > recalled
    hub.settle()
    assert cluster.coordinator.run("SELECT state::text FROM citus_rebalance_status()") == [("finished",)]
    now = cluster.rows_by_worker("memories_family")
    print(f"three nodes hold {shares(now)}")
    assert len(now) == 3 and all(0.25 <= share <= 0.42 for share in shares(now)) and sum(now) >= sum(held)
    with gathered(hub, SUBJECTS) as database:
        check_formed_once(database, traffic)


def test_subjects_spread_evenly_and_a_third_node_joins_under_traffic(pytestconfig, settings, tmp_path):
    subjects = pytestconfig.getoption("soak_memories") // MEMORIES_A_SUBJECT
    with ExitStack() as stack:
        cluster = stack.enter_context(running_cluster(0, FEW_SHARDS))
        site = site_on(cluster, stack, tmp_path, settings, 1)
        with cluster.coordinator.connect() as database:
            clone_subject(database, "user", subjects - 1)
            # No maintenance is due, which would take the cores for an hour.
            database.execute("UPDATE memories_subject SET maintained_at = now() + interval '1 day'")
        for _ in range(2):
            cluster.add_worker()
        started = time.monotonic()
        site.run("distribute")
        print(f"\ndistributed in {time.monotonic() - started:.0f} s")
        ((size,),) = cluster.coordinator.run("SELECT sum(shard_size)::bigint FROM citus_shards")
        print(f"{size / subjects / MEMORIES_A_SUBJECT:.0f} bytes a memory")
        web = site.start("web")
        assert_served_evenly(cluster, site, subjects)
        web.stop()

        hub = HubOn(cluster.url, tmp_path / "hub")
        hub.key = site.key.strip()
        with hub.running():
            assert_grows_under_traffic(cluster, hub)
            measure_writes(cluster, hub)
