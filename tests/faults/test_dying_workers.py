import sys

import pytest
from django.utils import timezone

from memories.jobs.recovery import run_recovery
from memories.models import Job, JobState, QueueName
from memoryhub.embedded.supervisor import Supervisor
from tests.faults.mortal_worker import HANGS, KILLS
from tests.support.live import wait_until

ATTEMPTS = 2


@pytest.fixture(autouse=True)
def worker(spawn, settings, tmp_path):
    settings.JOB_MAX_ATTEMPTS, settings.JOB_BACKOFF_SECONDS = ATTEMPTS, 0.01
    command = [sys.executable, "-m", "tests.faults.mortal_worker", "worker", "--lanes=episodes", tmp_path / "hung"]
    return spawn("worker", command, JOB_LEASE_SECONDS=1.5, JOB_MAX_ATTEMPTS=ATTEMPTS)


def run_until_idle(worker):
    supervisor = Supervisor([worker])

    def idle():
        supervisor.restart_ended()
        run_recovery()
        return not Job.objects.pending().filter(queue=QueueName.EPISODES).exists()

    wait_until(idle)


def test_a_job_whose_worker_is_killed_is_finished_by_the_next_after_its_lease(worker, hub, tmp_path):
    observation = hub.send(event={"note": f"The {HANGS} arrived."})
    wait_until(lambda: run_recovery() or (tmp_path / "hung").exists())
    worker.process.kill()
    worker.process.wait()
    job = Job.objects.get(observation=observation)
    assert job.state == JobState.RUNNING and hub.memories() == []
    lease_until = job.lease_until

    run_until_idle(worker)
    job.refresh_from_db()
    assert (job.state, job.attempts) == (JobState.DONE, 2)
    assert lease_until < job.finished_at < timezone.now()
    assert len(hub.memories()) == 1


def test_a_job_that_kills_every_worker_fails_and_later_jobs_go_on(worker, hub):
    deadly = hub.send(event={"note": f"The {KILLS} flowered."})
    later = hub.send(event={"note": "The roses flowered."})
    run_until_idle(worker)

    job = Job.objects.get(observation=deadly)
    assert (job.state, job.attempts, job.error) == (JobState.FAILED, ATTEMPTS, "The worker stopped before it finished")
    assert [hub.get(f"/observations/{each}")["status"] for each in (deadly, later)] == ["failed", "done"]
    assert hub.get("/status")["failed_jobs"] == 1
    assert ["roses" in memory["text"] for memory in hub.memories()] == [True]
