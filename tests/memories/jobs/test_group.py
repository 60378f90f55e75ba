"""Small observations of one subject become episodes together."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memories.errors import Outage
from memories.jobs.recovery import run_recovery
from memories.jobs.runner import run_next
from memories.models import Candidate, Evidence, Job, Observation, QueueName
from memories.search import index
from memoryhub.handlers import HANDLERS
from tests.support.hub import run_jobs, skip_back_off

LINES = ["The kiln cracked overnight.", "The glaze ran on every bowl.", "A new shelf arrives on Monday."]


def send(hub, lines=LINES, **body):
    return [hub.send(messages=[{"role": "user", "content": line}], **body) for line in lines]


def states():
    return list(Job.objects.filter(name="episodes").order_by("pk").values_list("state", flat=True))


def before_embedding(monkeypatch, action):
    prepare = index.prepare
    monkeypatch.setattr(index, "prepare", lambda texts: (action(texts), prepare(texts))[1])


def test_a_group_leaves_what_its_jobs_would_have_left_one_by_one(hub):
    def form(subject, after_each):
        for number, line in enumerate([*LINES, "ok"]):
            send(hub, [line], subject=subject, session=f"day {number}", observed_at=f"2025-03-0{number + 1}T09:00:00Z")
            after_each()
        hub.send(subject, event={"kiln": "mended"}, observed_at="2025-03-09T09:00:00Z")
        assert run_next(QueueName.EPISODES, HANDLERS) and set(states()) == {"done"}
        own, of_job = {"subject": hub.subject(subject)}, dict(Observation.objects.values_list("pk", "session"))
        family = ("revision__family__session", "revision__said_at", "revision__text")
        return (
            list(Evidence.objects.filter(**own).order_by("pk").values_list("observation__content", "quote", *family)),
            list(Candidate.objects.filter(**own).order_by("pk").values_list("observation__session", "reason")),
            [of_job[job.observation_id] for job in Job.objects.filter(**own, name="facts").order_by("pk")],
            list(
                Observation.objects.filter(**own).exclude(recallable_at=None).order_by("received_at").values("status")
            ),
            hub.subject(subject).history_tokens,
        )

    assert form("ada", lambda: None) == form("bob", lambda: run_jobs(QueueName.EPISODES))


def test_a_group_ends_before_a_large_observation_and_holds_no_other_subject(hub):
    send(hub, LINES[:2])
    send(hub, LINES[:1], subject="bob")
    send(hub, ["The kiln cracked overnight. " * 200, LINES[2]])
    while states()[0] != "done":
        run_next(QueueName.EPISODES, HANDLERS)
    done = Job.objects.filter(name="episodes", state="done", subject__name="ada")
    assert states()[3:] == ["waiting"] * 2 and len(set(done.values_list("lease_token"))) == 1 < len(done)
    assert Job.objects.get(name="episodes", subject__name="bob").lease_token != done[0].lease_token


def test_one_bad_observation_fails_alone_and_costs_the_others_no_attempt(hub, monkeypatch, settings):
    settings.JOB_MAX_ATTEMPTS = 1
    send(hub)
    before_embedding(monkeypatch, lambda texts: 1 / (LINES[1] not in texts))
    run_jobs(QueueName.EPISODES, allow_errors=True)
    assert states() == ["done", "failed", "done"]


@pytest.mark.parametrize("error", [Outage("The embedder is busy"), ValueError()], ids=["outage", "error"])
def test_no_observation_of_a_group_that_failed_counts_as_formed_at_the_first_try(hub, monkeypatch, error):
    def fail_on_a_group(texts):
        if len(texts) > 1:
            raise error

    send(hub)
    send(hub, LINES[:1], subject="bob")
    before_embedding(monkeypatch, fail_on_a_group)
    run_jobs(QueueName.EPISODES, allow_errors=True)
    skip_back_off()
    run_jobs(QueueName.EPISODES)
    assert states() == ["done"] * 4
    assert sorted(Observation.objects.values_list("subject__name", "retried")) == [("ada", True)] * 3 + [("bob", False)]


def test_after_a_crash_each_job_of_the_group_runs_alone(hub, monkeypatch):
    def crash_on_a_group(texts):
        if len(texts) > 1:
            raise SystemExit

    send(hub)
    before_embedding(monkeypatch, crash_on_a_group)
    with pytest.raises(SystemExit):
        run_next(QueueName.EPISODES, HANDLERS)
    assert states() == ["running"] * 3
    Job.objects.update(lease_until=timezone.now() - timedelta(hours=1))
    run_recovery()
    skip_back_off()
    run_jobs(QueueName.EPISODES)
    assert sorted(Evidence.objects.values_list("quote", flat=True)) == sorted(LINES)


@pytest.mark.parametrize("lost", [0, 1])
def test_a_group_that_loses_one_lease_commits_nothing_and_keeps_the_other_jobs(hub, monkeypatch, lost):
    job = Job.objects.filter(observation=send(hub)[lost])
    before_embedding(monkeypatch, lambda texts: job.update(state="waiting"))
    run_next(QueueName.EPISODES, HANDLERS)
    assert states() == ["waiting"] * 3 and not Evidence.objects.exists()


def test_an_observation_that_is_deleted_meanwhile_is_not_stored_with_its_group(hub, monkeypatch):
    sent = send(hub)
    before_embedding(monkeypatch, lambda texts: len(texts) > 1 and hub.call("DELETE", f"/observations/{sent[1]}"))
    run_jobs(QueueName.EPISODES)
    assert set(Evidence.objects.values_list("quote", flat=True)) == {LINES[0], LINES[2]}
