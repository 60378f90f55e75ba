"""A commit to a cluster reaches its nodes one after another. Nothing may act on half of one."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from django.db import OperationalError, connection

from lifecycle.snapshot import snapshot
from memories.database import cluster
from memories.database.scope import subject_scope
from memories.errors import Conflict
from memories.ingest.observe import hold_subject
from memories.jobs.claim import claim
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Job, Project, QueueName, Subject, SubjectName
from tests.support.hub import run_jobs
from tests.support.live import wait_until
from tests.support.plans import sent_to_nodes


@pytest.fixture
def unseen(project, monkeypatch):
    """A subject that the coordinator knows, and that its node does not show."""
    monkeypatch.setattr(cluster, "PAUSES", (0, 0))
    SubjectName.objects.create(project=project, name="ada", subject_id=10**9)
    return Subject(pk=10**9, project=project, name="ada")


def test_a_name_whose_subject_is_not_yet_visible_is_given_to_no_second_one(unseen):
    with pytest.raises(OperationalError):
        hold_subject(unseen.project, "ada")
    assert not Subject.objects.exists()


def test_a_job_waits_for_its_subject_and_goes_once_the_subject_has(unseen):
    job = enqueue(JobName.REDERIVE, QueueName.KNOWLEDGE, unseen)
    run_jobs()
    assert Job.objects.get().state == "waiting"

    SubjectName.objects.all().delete()
    Job.objects.update(due_at=job.due_at)
    run_jobs()
    assert not Job.objects.exists()


def test_results_and_their_job_commit_in_two_phases(on_a_cluster, hub, transactional_db):
    hub.send(event={"note": "The kiln was relined."})
    lease = claim(QueueName.EPISODES, [JobName.EPISODES])
    with sent_to_nodes() as sent, subject_scope(lease.subject.pk), lease.finish():
        lease.finish_observation()
    assert [command.split()[1:3] for command in sent[-2:]] == [["PREPARE", "TRANSACTION"], ["COMMIT", "PREPARED"]]


def test_a_backups_snapshot_waits_for_a_commit_under_way_and_holds_up_no_later_one(
    on_a_cluster, project, transactional_db, settings
):
    def in_another_thread(work):
        try:
            work()
        finally:
            connection.close()

    def finish_the_commit():
        waiting = "SELECT FROM pg_locks WHERE relation = 'pg_dist_transaction'::regclass AND NOT granted"
        wait_until(lambda: committing.execute(waiting).rowcount, seconds=10, pause=0.01)
        Project.objects.create(name="in time")
        committing.commit()

    def write():
        for number in range(8):
            Subject.objects.create(project=project, name=f"late {number}")

    with psycopg.connect(settings.DATABASE_URL) as committing, ThreadPoolExecutor() as pool:
        committing.execute("LOCK pg_dist_transaction IN ROW EXCLUSIVE MODE")
        pool.submit(in_another_thread, finish_the_commit)
        with snapshot(of_all_subjects=True):
            pool.submit(in_another_thread, write).result(timeout=20)
            assert Project.objects.filter(name="in time").exists()
            assert Subject.objects.count() == SubjectName.objects.count() == 0
    assert Subject.objects.count() == 8


def test_a_backup_during_which_a_shard_moved_is_refused(on_a_cluster, transactional_db, settings):
    move = """
        SELECT citus_move_shard_placement(shardid, nodename, nodeport, nodename, (
            SELECT nodeport FROM pg_dist_node WHERE groupid <> 0 AND nodeport <> shard.nodeport
        ), 'block_writes') FROM citus_shards shard WHERE table_name = 'memories_subject'::regclass
        AND shardid = get_shard_id_for_distribution_column('memories_subject', 1::bigint)
    """
    with (
        psycopg.connect(settings.DATABASE_URL, autocommit=True) as operator,
        pytest.raises(Conflict, match="Shards moved"),
        snapshot(of_all_subjects=True),
    ):
        operator.execute(move)
