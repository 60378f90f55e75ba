"""kill -9 of a cluster's nodes, under writes, recalls and erasures."""

import random
import time

import pytest
from django.db import connection

from lifecycle.backup.restore import restore
from tests.faults.invariants import violations
from tests.faults.outcome import check_outcome
from tests.faults.traffic import Traffic, said, send
from tests.support.cluster import HubOn, gathered, needs_citus, running_cluster
from tests.support.live import wait_until

pytestmark = needs_citus

GUESTS = [f"guest {number}" for number in range(8)]


@pytest.fixture
def cluster():
    with running_cluster() as cluster:
        yield cluster


@pytest.fixture
def on_cluster(cluster, tmp_path, settings):
    hub = HubOn(cluster.url, tmp_path / "hub", LEDGER_KEY=settings.LEDGER_KEY, JOB_LEASE_SECONDS=5)
    hub.run("migrate")
    hub.run("distribute")
    with hub.running():
        yield hub


def assert_served_apart(cluster, client, dead, subjects):
    """The subjects on the living node are recalled and written to, and the others get 503."""
    statuses = set()
    for name, worker in subjects.items():
        recalled = client.post("/recall", json={"subject": name, "query": "Where is the ferry?"})
        statuses.add(recalled.status_code)
        if worker is dead:
            assert recalled.status_code == 503
        else:
            assert name in recalled.json()["memories"][0]["text"]
            written = client.post("/observations", json={"subject": name, "event": {"ferry of": name}}).json()["id"]
            assert client.get(f"/observations/{written}").status_code == 503  # a bare id may be on any node
            wait_until(lambda pk=written, on=name: is_formed(cluster, on, pk), seconds=60)
    assert statuses == {200, 503}


def is_formed(cluster, name, observation_id):
    ((subject_id,),) = cluster.coordinator.run("SELECT subject_id FROM memories_subjectname WHERE name = %s", [name])
    done = "SELECT FROM memories_observation WHERE subject_id = %s AND id = %s AND status = 'done'"
    with cluster.coordinator.connect() as database:
        return database.execute(done, [subject_id, observation_id]).rowcount


def test_killed_nodes_lose_nothing_double_nothing_and_revive_nothing(
    cluster, on_cluster, transactional_db, pytestconfig, tmp_path
):
    if pytestconfig.option.cluster:
        pytest.skip("it restores onto the tests' own database, which must be one node")
    seed, nodes = pytestconfig.getoption("fault_seed"), [*cluster.workers, cluster.coordinator]
    dice, traffic, rounds = random.Random(seed), Traffic(on_cluster, seed), 4 if pytestconfig.option.faults else 1
    with on_cluster.client() as client:
        for name in GUESTS:
            send(client, "/observations", {"subject": name, "messages": [said(f"The ferry of {name} is late.")]})
        on_cluster.settle()
        names = cluster.coordinator.run("SELECT name, subject_id FROM memories_subjectname")
        subjects = {name: cluster.worker_of(pk) for name, pk in names}

        with traffic.flowing():
            for number, node in enumerate(nodes * rounds):
                time.sleep(dice.uniform(2, 4))
                node.kill()
                if number < len(cluster.workers):
                    assert_served_apart(cluster, client, node, subjects)
                node.start()
            time.sleep(5)
            on_cluster.run("backup", tmp_path / "backups")
    on_cluster.settle()

    check_outcome(on_cluster, traffic, gathered(on_cluster))
    print(f"\n{len(nodes) * rounds} kills under {len(traffic.accepted)} writes, {traffic.recalls} recalls")
    print(f"and {len(traffic.erasures)} erasures")

    # The backup was made under that traffic, and shows every node at one moment.
    restore(str(tmp_path / "backups"), overwrite=True)
    assert violations(connection.connection) == {}
