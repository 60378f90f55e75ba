"""Moving between one node and a cluster, with the commands of the manual."""

import psycopg
import pytest
from django.core.management import CommandError, call_command

from lifecycle.backup.file import back_up
from lifecycle.backup.restore import restore
from memories.database.cluster import has_citus
from tests.support.cluster import HubOn, needs_citus, running_cluster
from tests.support.story import tell_story
from tests.support.traces import assert_sound, everything

# A restore builds the schema again, and records that itself.
REBUILT = {"django_migrations"}


def test_one_postgresql_is_told_what_distributing_needs(db):
    if has_citus():
        pytest.skip("this is a cluster")
    with pytest.raises(CommandError, match="CREATE EXTENSION citus"):
        call_command("distribute")


def verdict(hub):
    (line,) = (line for line in hub.command("doctor").stdout.splitlines() if line.split()[1:2] == ["cluster"])
    return line


@needs_citus
def test_data_is_distributed_and_a_backup_moves_both_ways(hub, transactional_db, settings, tmp_path):
    for name, marker in (("ada", "Zorblax"), ("bob", "Quillon")):
        tell_story(hub, name, marker)
    for number in range(8):
        hub.state(f"My locker is number {number}", subject=f"guest {number}")
    before = {table: rows for table, rows in everything().items() if table not in REBUILT}
    back_up(str(tmp_path / "from one"))

    with running_cluster(workers=0) as cluster:
        there = HubOn(cluster.url, tmp_path / "hub", LEDGER_KEY=settings.LEDGER_KEY)
        there.run("restore", tmp_path / "from one")
        assert "citus_add_node" in there.command("distribute").stderr
        for _ in range(2):
            cluster.add_worker()
        assert verdict(there).startswith("FAILED")

        assert there.run("distribute").startswith("Distributed ")
        assert there.run("distribute").startswith("The tables were distributed already.")
        assert verdict(there).startswith("ok")
        held = cluster.rows_by_worker("memories_family")
        assert all(held) and sum(held) == len(before["memories_family"])
        assert cluster.coordinator.run("SELECT pg_relation_size('memories_revision')") == [(0,)]
        with pytest.raises(psycopg.IntegrityError, match="cannot be updated"):
            cluster.coordinator.run("UPDATE memories_revision SET text = ''")

        there.run("restore", tmp_path / "from one", "--overwrite")
        assert cluster.rows_by_worker("memories_family") == held
        there.run("backup", tmp_path / "from many")
        cluster.workers[0].kill()
        assert f"no answer from 127.0.0.1:{cluster.workers[0].port}" in verdict(there)

    restore(str(tmp_path / "from many"), overwrite=True)
    assert {table: rows for table, rows in everything().items() if table not in REBUILT} == before
    assert_sound()
    assert hub.recall("Where do I work?")[0]["text"] == "I work at Zorblax Labs"
