import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from memories.database.cluster import has_citus
from memories.errors import JobError, Outage
from memories.jobs import notify
from memories.jobs.claim import claim
from memories.jobs.lease import Lease, LeaseLost
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue, retry_jobs
from memories.jobs.recovery import run_recovery
from memories.jobs.runner import run_next
from memories.models import Family, Job, Project, QueueName, Subject
from memories.redis import get_redis
from tests.support.hub import run_jobs, skip_back_off


def raising(error):
    def handler(lease):
        raise error

    return {JobName.EPISODES: handler}


def finishing(lease):
    with lease.finish():
        pass


def expire_leases():
    Job.objects.update(lease_until=timezone.now() - timedelta(hours=1))


def test_a_failing_job_backs_off_and_then_fails(hub, settings):
    settings.JOB_MAX_ATTEMPTS = 3
    observation = hub.send(text="The kiln cracked overnight.")
    waits = []
    for _ in range(3):
        assert hub.get("/status")["pending_jobs"] == 1
        assert run_next(QueueName.EPISODES, raising(JobError("The model is missing")))
        waits.append(round((Job.objects.get().due_at - timezone.now()).total_seconds()))
        assert not run_next(QueueName.EPISODES, raising(JobError()))
        skip_back_off()

    assert waits[:2] == [2, 4]
    assert hub.get("/status").items() >= {"pending_jobs": 0, "failed_jobs": 1, "retrying_jobs": 0}.items()
    shown = hub.get(f"/observations/{observation}")
    assert (shown["status"], shown["error"]) == ("failed", "The model is missing")


def test_a_failed_job_can_be_retried(hub, settings):
    settings.JOB_MAX_ATTEMPTS = 1
    observation = hub.send(event={"kiln": "cracked"})
    run_next(QueueName.EPISODES, raising(RuntimeError()))

    assert retry_jobs(Job.objects.all()) == 1
    run_jobs()
    assert hub.get(f"/observations/{observation}")["status"] == "done"


def test_an_unknown_errors_message_is_not_stored(hub):
    hub.send(text="The kiln cracked overnight.")
    run_next(QueueName.EPISODES, raising(ValueError("The kiln cracked overnight.")))

    assert Job.objects.get().error == "ValueError"


def test_an_outage_uses_up_no_attempt(hub, settings):
    hub.send(text="The kiln cracked overnight.")
    for _ in range(settings.JOB_MAX_ATTEMPTS + 2):
        assert run_next(QueueName.EPISODES, raising(Outage("The LLM is busy", retry_after=40)))
        assert Job.objects.get().due_at > timezone.now() + timedelta(seconds=35)
        assert hub.get("/status")["pending_jobs"] == 1
        skip_back_off()

    assert Job.objects.get().attempts == 0


def test_a_dead_lease_is_taken_back_and_its_old_holder_can_write_nothing(hub):
    hub.send(event={"kiln": "cracked"})
    stalled = claim(QueueName.EPISODES, list(JobName))
    expire_leases()
    run_recovery()
    skip_back_off()
    run_jobs()

    with pytest.raises(LeaseLost), stalled.finish():
        pass
    assert Family.objects.count() == 1


def test_a_job_whose_workers_keep_dying_fails(hub, settings):
    hub.send(event={"kiln": "cracked"})
    for _ in range(settings.JOB_MAX_ATTEMPTS):
        assert claim(QueueName.EPISODES, list(JobName))
        expire_leases()
        run_recovery()
        skip_back_off()

    assert hub.get("/status")["failed_jobs"] == 1


def test_a_job_that_read_its_sources_before_a_deletion_starts_over(hub):
    hub.send(event={"kiln": "cracked"})

    def deleted_meanwhile(lease):
        Subject.objects.update(deletions=F("deletions") + 1)
        finishing(lease)

    run_next(QueueName.EPISODES, {JobName.EPISODES: deleted_meanwhile})
    assert Job.objects.values_list("state", "attempts").get() == ("waiting", 0)


def test_recovery_notifies_again_after_redis_lost_everything(hub):
    hub.send(event={"kiln": "cracked"})
    get_redis().flushdb()
    run_recovery()
    run_recovery()

    assert notify._queue(QueueName.EPISODES, get_redis()).count == 1


def test_a_write_while_redis_is_down_is_accepted_and_formed_once(hub, settings, tmp_path):
    working, settings.REDIS_URL = settings.REDIS_URL, f"unix://{tmp_path}/none"
    assert hub.request("POST", "/observations", {"subject": "ada", "event": {"kiln": "cracked"}}).status_code == 202
    settings.REDIS_URL = working
    run_recovery()
    run_jobs()

    assert len(hub.memories()) == 1


def test_projects_and_subjects_take_turns(project):
    other = Project.objects.create(name="vineyard")
    owners = [("flood", project, 6), ("quiet", project, 1), ("neighbour", other, 2)]
    for name, owner, count in owners:
        subject = Subject.objects.create(project=owner, name=name)
        for _ in range(count):
            enqueue(JobName.RECOMPUTE, QueueName.KNOWLEDGE, subject)
    served = []

    def note(lease):
        served.append(lease.subject.name)
        finishing(lease)

    while run_next(QueueName.KNOWLEDGE, {JobName.RECOMPUTE: note}):
        pass
    assert sorted(served[:4]) == ["flood", "neighbour", "neighbour", "quiet"]
    assert len(served) == 9


def test_a_second_worker_passes_by_a_subject_whose_facts_are_being_formed(project):
    busy, other = (Subject.objects.create(project=project, name=name) for name in ("busy", "other"))
    enqueue(JobName.FACTS, QueueName.KNOWLEDGE, busy)
    first = claim(QueueName.KNOWLEDGE, list(JobName))
    enqueue(JobName.MAINTAIN, QueueName.BULK, busy)
    for name, subject in ((JobName.FACTS, busy), (JobName.ERASE, busy), (JobName.FACTS, other)):
        enqueue(name, QueueName.KNOWLEDGE, subject)

    claimed = iter(lambda: claim(QueueName.KNOWLEDGE, list(JobName)), None)
    assert {(one.job.name, one.subject) for one in claimed} == {("erase", busy), ("facts", other)}
    assert claim(QueueName.BULK, list(JobName)) is None
    finishing(first)
    assert claim(QueueName.KNOWLEDGE, list(JobName)).subject == busy


def test_a_claim_is_one_statement_that_brings_the_project_and_the_subject(project, django_assert_num_queries):
    subject = Subject.objects.create(project=project, name="ada")
    enqueue(JobName.SUMMARIZE, QueueName.KNOWLEDGE, subject, args={"session": "s"})
    # A cluster has the subject on another node.
    with django_assert_num_queries(2 if has_citus() else 1):
        lease = claim(QueueName.KNOWLEDGE, list(JobName))
        assert (lease.subject.name, lease.policy, lease.job.args) == ("ada", project.policy, {"session": "s"})


def test_work_asked_for_once_is_stored_once_until_it_starts(project):
    for _ in range(2):
        enqueue(JobName.RETAIN, QueueName.BULK, project, once=True)
    assert Job.objects.count() == 1

    claim(QueueName.BULK, list(JobName))
    enqueue(JobName.RETAIN, QueueName.BULK, project, once=True)
    assert Job.objects.count() == 2


def test_work_scheduled_for_later_is_not_pending(hub):
    enqueue(JobName.RETAIN, QueueName.BULK, hub.project, due_at=timezone.now() + timedelta(days=1))

    assert hub.get("/status")["pending_jobs"] == 0


def test_recovery_spares_a_lease_that_was_renewed_after_it_looked(hub, monkeypatch):
    hub.send(event={"kiln": "cracked"})
    slow = claim(QueueName.EPISODES, list(JobName))
    expire_leases()

    def renewed_meanwhile(job):
        slow.note()
        return Lease(job)

    monkeypatch.setattr("memories.jobs.recovery.Lease", renewed_meanwhile)
    run_recovery()

    assert Job.objects.values_list("state", "error").get() == ("running", "")


def test_a_step_that_outlasts_its_lease_renews_it_before_recovery_can_look(hub, monkeypatch, settings):
    hub.send(event={"kiln": "cracked"})
    slow = claim(QueueName.EPISODES, list(JobName))
    with slow.step():
        expire_leases()
        later = time.monotonic() + settings.JOB_LEASE_SECONDS
        monkeypatch.setattr("memories.jobs.lease.time", SimpleNamespace(monotonic=lambda: later))
    run_recovery()

    assert Job.objects.get().state == "running"


@pytest.mark.django_db(transaction=True)
def test_two_workers_that_claim_at_the_same_moment_take_different_subjects(project):
    def claim_elsewhere():
        try:
            return list(iter(lambda: claim(QueueName.BULK, list(JobName)), None))
        finally:
            connection.close()

    for name in ("ada", "bo"):
        subject = Subject.objects.create(project=project, name=name)
        for number in range(2):
            enqueue(JobName.FACTS, QueueName.BULK, subject, args={"number": number})
    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        leases = [claim(QueueName.BULK, list(JobName)), *pool.submit(claim_elsewhere).result()]

    assert sorted((lease.subject.name, lease.job.args["number"]) for lease in leases) == [("ada", 0), ("bo", 0)]
    later = Job.objects.filter(args__number=1).values_list("state", "attempts", "started_at")
    assert list(later) == [("waiting", 0, None)] * 2
