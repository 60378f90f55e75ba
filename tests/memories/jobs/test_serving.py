import time
from collections import Counter
from contextlib import nullcontext
from threading import Barrier, Event, Thread
from types import SimpleNamespace

import pytest
from django.db import connection

from memories.jobs import lease as leases
from memories.jobs import runner
from memories.jobs.lease import Reschedule
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.jobs.workers import serving
from memories.jobs.workers.serving import LOOK_SECONDS, Server
from memories.jobs.workers.share import BULK_SHARE
from memories.models import Job, Project, QueueName, Subject

PATIENCE_SECONDS = 30


@pytest.mark.parametrize(("served", "share"), [(["knowledge", "bulk"], BULK_SHARE), (["knowledge"], 0)])
@pytest.mark.parametrize("bulk_seconds", [0.1, 3])
def test_bulk_work_gets_its_share_and_no_more_behind_a_live_backlog(project, monkeypatch, served, share, bulk_seconds):
    spent = Counter()

    def endless(lease):
        spent[lease.job.queue] += bulk_seconds if lease.job.queue == QueueName.BULK else 1
        raise Reschedule

    for queue in (QueueName.KNOWLEDGE, QueueName.BULK):
        enqueue(JobName.RETAIN, queue, project)
    monkeypatch.setattr(serving, "time", SimpleNamespace(monotonic=spent.total))
    server = Server(served, {JobName.RETAIN: endless})
    for _ in range(60):
        server.poll(QueueName.KNOWLEDGE)

    assert spent["bulk"] / spent.total() == pytest.approx(share, abs=0.02)


@pytest.fixture
def subjects(transactional_db):
    project = Project.objects.create(name="threads")
    return [Subject.objects.create(project=project, name=name) for name in ("ada", "bo")]


def serve(handler):
    server = Server([QueueName.KNOWLEDGE], {JobName.SUMMARIZE: handler})
    with server.further_threads(1):
        while Job.objects.filter(state="waiting", attempts=0).exists():
            server.poll(QueueName.KNOWLEDGE)
    return list(Job.objects.values_list("state", flat=True))


def test_two_threads_work_on_two_subjects_at_once(subjects):
    both = Barrier(2, timeout=PATIENCE_SECONDS)

    def meet(lease):
        both.wait()
        with lease.finish():
            pass

    for subject in subjects:
        enqueue(JobName.SUMMARIZE, QueueName.KNOWLEDGE, subject)

    assert serve(meet) == ["done", "done"]


def test_one_subjects_jobs_run_one_after_another_in_their_order(subjects):
    events = []

    def slow(lease):
        events.append(lease.job.args["number"])
        time.sleep(3 * LOOK_SECONDS)
        with lease.finish():
            events.append(lease.job.args["number"])

    for number in range(3):
        enqueue(JobName.SUMMARIZE, QueueName.KNOWLEDGE, subjects[0], args={"number": number})

    assert serve(slow) == ["done"] * 3
    assert events == [0, 0, 1, 1, 2, 2]


def test_a_stop_waits_for_the_job_that_a_further_thread_has_begun(subjects):
    begun = Event()

    def handle(lease):
        if lease.job.args["is_first"]:
            assert begun.wait(PATIENCE_SECONDS)
        else:
            begun.set()
            time.sleep(5 * LOOK_SECONDS)
        with lease.finish():
            pass

    for subject in subjects:
        enqueue(JobName.SUMMARIZE, QueueName.KNOWLEDGE, subject, args={"is_first": subject is subjects[0]})

    assert serve(handle) == ["done", "done"]


def test_no_job_is_taken_after_a_stop(subjects):
    def stop_meanwhile(lease):
        server.stop()
        with lease.finish():
            pass

    for _ in range(2):
        enqueue(JobName.SUMMARIZE, QueueName.KNOWLEDGE, subjects[0])
    (server := Server([QueueName.KNOWLEDGE], {JobName.SUMMARIZE: stop_meanwhile})).poll(QueueName.KNOWLEDGE)

    assert list(Job.objects.order_by("pk").values_list("state", "attempts")) == [("done", 1), ("waiting", 0)]


def test_a_job_that_never_ends_in_a_further_thread_fails_at_its_timeout(subjects, monkeypatch):
    monkeypatch.setattr(runner, "JOB_TIMEOUT_SECONDS", 0.5)
    given_up = Event()

    def endless(lease):
        with lease.step():
            while not given_up.is_set():
                time.sleep(0.01)

    def work():
        runner.run_next(QueueName.KNOWLEDGE, {JobName.SUMMARIZE: endless})
        connection.close()

    enqueue(JobName.SUMMARIZE, QueueName.KNOWLEDGE, subjects[0])
    (thread := Thread(target=work)).start()
    thread.join(PATIENCE_SECONDS)
    given_up.set()

    assert list(Job.objects.values_list("state", "attempts", "error")) == [("waiting", 1, "JobTimeout")]


def test_a_job_that_cannot_be_interrupted_gives_up_its_lease_and_its_subject(subjects, monkeypatch):
    renewals, seen = [], []
    monkeypatch.setattr(runner, "repeating", lambda seconds, renew: renewals.append(renew) or nullcontext())

    def handle(lease):
        if lease.job.args["hangs"]:
            for timeout in (leases.JOB_TIMEOUT_SECONDS, 0):
                monkeypatch.setattr(leases, "JOB_TIMEOUT_SECONDS", timeout)
                before = lease.row.get().lease_until
                renewals[0]()
                server.poll(QueueName.KNOWLEDGE)
                seen.append((lease.row.get().lease_until > before, Job.objects.filter(state="done").count()))
        with lease.finish():
            pass

    for hangs in (True, False):
        enqueue(JobName.SUMMARIZE, QueueName.KNOWLEDGE, subjects[0], args={"hangs": hangs})
    (server := Server([QueueName.KNOWLEDGE], {JobName.SUMMARIZE: handle})).poll(QueueName.KNOWLEDGE)

    assert seen == [(True, 0), (False, 1)]
