from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from memories.errors import JobError, Outage
from memories.jobs import doorbell
from memories.jobs.claim import claim
from memories.jobs.lease import LeaseLost
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue, retry_jobs
from memories.jobs.runner import run_next
from memories.jobs.sweep import sweep
from memories.models import Family, Job, Lane, Project, Subject
from memories.redis import get_redis
from tests.hub import run_jobs, skip_back_off


def raising(error):
    def handler(lease):
        raise error

    return {JobName.EPISODES: handler}


def finishing(lease):
    with lease.finish():
        pass


def expire_leases():
    Job.objects.update(lease_until=timezone.now() - timedelta(hours=1))


def test_a_failing_job_backs_off_and_then_parks(hub, settings):
    settings.JOB_MAX_ATTEMPTS = 3
    observation = hub.send(text="The kiln cracked overnight.")
    waits = []
    for _ in range(3):
        assert hub.get("/status")["pending_jobs"] == 1
        assert run_next(Lane.EPISODES, raising(JobError("The model is missing")))
        waits.append(round((Job.objects.get().due_at - timezone.now()).total_seconds()))
        assert not run_next(Lane.EPISODES, raising(JobError()))
        skip_back_off()

    assert waits[:2] == [2, 4]
    assert hub.get("/status") == {"pending_jobs": 0, "failed_jobs": 1, "open_reviews": 0}
    shown = hub.get(f"/observations/{observation}")
    assert (shown["status"], shown["error"]) == ("failed", "The model is missing")


def test_a_parked_job_can_be_retried(hub, settings):
    settings.JOB_MAX_ATTEMPTS = 1
    observation = hub.send(event={"kiln": "cracked"})
    run_next(Lane.EPISODES, raising(RuntimeError()))

    assert retry_jobs(Job.objects.all()) == 1
    run_jobs()
    assert hub.get(f"/observations/{observation}")["status"] == "done"


def test_an_unknown_errors_message_is_not_stored(hub):
    hub.send(text="The kiln cracked overnight.")
    run_next(Lane.EPISODES, raising(ValueError("The kiln cracked overnight.")))

    assert Job.objects.get().error == "ValueError"


def test_an_outage_uses_up_no_attempt(hub, settings):
    hub.send(text="The kiln cracked overnight.")
    for _ in range(settings.JOB_MAX_ATTEMPTS + 2):
        assert run_next(Lane.EPISODES, raising(Outage("The LLM is busy", retry_after=40)))
        assert Job.objects.get().due_at > timezone.now() + timedelta(seconds=35)
        assert hub.get("/status")["pending_jobs"] == 1
        skip_back_off()

    assert Job.objects.get().attempts == 0


def test_a_dead_lease_is_taken_back_and_its_old_holder_can_write_nothing(hub):
    hub.send(event={"kiln": "cracked"})
    stalled = claim(Lane.EPISODES, list(JobName))
    expire_leases()
    sweep()
    skip_back_off()
    run_jobs()

    with pytest.raises(LeaseLost), stalled.finish():
        pass
    assert Family.objects.count() == 1


def test_a_job_whose_workers_keep_dying_parks(hub, settings):
    hub.send(event={"kiln": "cracked"})
    for _ in range(settings.JOB_MAX_ATTEMPTS):
        assert claim(Lane.EPISODES, list(JobName))
        expire_leases()
        sweep()
        skip_back_off()

    assert hub.get("/status")["failed_jobs"] == 1


def test_a_job_that_read_its_sources_before_a_deletion_starts_over(hub):
    hub.send(event={"kiln": "cracked"})

    def deleted_meanwhile(lease):
        Subject.objects.update(deletions=F("deletions") + 1)
        finishing(lease)

    run_next(Lane.EPISODES, {JobName.EPISODES: deleted_meanwhile})
    assert Job.objects.values_list("state", "attempts").get() == ("waiting", 0)


def test_the_sweep_rings_again_after_redis_lost_everything(hub):
    hub.send(event={"kiln": "cracked"})
    get_redis().flushdb()
    sweep()
    sweep()

    assert doorbell._queue(Lane.EPISODES, get_redis()).count == 1


def test_a_write_while_redis_is_down_is_accepted_and_formed_once(hub, settings, tmp_path):
    working, settings.REDIS_URL = settings.REDIS_URL, f"unix://{tmp_path}/none"
    assert hub.request("POST", "/observations", {"subject": "ada", "event": {"kiln": "cracked"}}).status_code == 202
    settings.REDIS_URL = working
    sweep()
    run_jobs()

    assert len(hub.memories()) == 1


def test_projects_and_subjects_take_turns(project):
    other = Project.objects.create(name="vineyard")
    owners = [("flood", project, 6), ("quiet", project, 1), ("neighbour", other, 2)]
    for name, owner, count in owners:
        subject = Subject.objects.create(project=owner, name=name)
        for _ in range(count):
            enqueue(JobName.SETTLE, Lane.KNOWLEDGE, subject)
    served = []

    def note(lease):
        served.append(lease.subject.name)
        finishing(lease)

    while run_next(Lane.KNOWLEDGE, {JobName.SETTLE: note}):
        pass
    assert sorted(served[:4]) == ["flood", "neighbour", "neighbour", "quiet"]
    assert len(served) == 9


def test_work_asked_for_once_is_stored_once_until_it_starts(project):
    for _ in range(2):
        enqueue(JobName.RETAIN, Lane.BULK, project, once=True)
    assert Job.objects.count() == 1

    claim(Lane.BULK, list(JobName))
    enqueue(JobName.RETAIN, Lane.BULK, project, once=True)
    assert Job.objects.count() == 2


def test_work_scheduled_for_later_is_not_pending(hub):
    enqueue(JobName.RETAIN, Lane.BULK, hub.project, due_at=timezone.now() + timedelta(days=1))

    assert hub.get("/status")["pending_jobs"] == 0
