"""What the console, the API and the metrics say while the LLM fails."""

import re
from datetime import timedelta

import pytest
import yaml
from django.test import Client
from django.utils import timezone

from memories.jobs.lease import Reschedule
from memories.jobs.runner import run_next
from memories.jobs.workers.presence import announce
from memories.models import Job, Observation, QueueName
from memoryhub.console.roles import OperatorRole
from memoryhub.handlers import HANDLERS
from tests.memoryhub.console.operator import Operator, text_of
from tests.memoryhub.console.test_dashboard import panel, scrape
from tests.support.hub import run_jobs, skip_back_off
from tests.support.live import ROOT
from tests.support.scripted_llm import Response

OUTAGES = {
    "The LLM is busy or down (HTTP 500).": Response(status=500),
    "The LLM is busy or down (HTTP 503).": Response(status=503, headers={"Retry-After": "300"}),
    "The LLM did not answer within 0.2 s.": Response(delay=30),
    "The LLM cannot be reached: check MEMORYHUB_LLM_BASE_URL.": Response(hang_up=True),
    "The LLM refused the request (HTTP 401): check MEMORYHUB_LLM_API_KEY.": Response(status=401),
}


@pytest.fixture
def write(hub, llm, settings):
    """Send a write that the LLM answers in this way, ten minutes ago."""
    settings.JOB_BACKOFF_SECONDS = 200

    def failing(reply):
        settings.LLM_TIMEOUT = 0.2 if reply.delay else 10
        llm.say(reply)
        observation = hub.send(messages=[{"role": "user", "content": "I am allergic to celery."}])
        run_jobs(allow_errors=True)
        Observation.objects.update(received_at=timezone.now() - timedelta(minutes=10))
        announce("worker", QueueName)
        return observation

    return failing


@pytest.mark.parametrize("cause", OUTAGES)
def test_an_outage_shows_with_its_cause_although_the_local_model_forms_the_fact(write, hub, owner, settings, cause):
    write(OUTAGES[cause])
    assert hub.facts()

    page = owner.get("dashboard")
    assert re.search(rf"{re.escape(cause)} 1 job is held up.* has waited 10(\.\d)? min\. Retry now", text_of(page))
    assert "Nothing needs your attention" not in page.text
    assert "0% 0 of 1 observations" in panel(page, "write-success") and "Late 1" in panel(page, "write-success")
    assert re.search(r'id="count-jobs"[^>]*>1<', page.text)
    assert cause not in owner.in_chinese().reads("dashboard")

    status, figures = hub.get("/status"), scrape(settings)
    assert [(holdup["cause"], holdup["jobs"]) for holdup in status["holdups"]] == [(cause, 1)]
    assert min(status["oldest_unformed_seconds"], figures["oldest_unformed_seconds"]) >= 600
    assert (figures["retrying_jobs"], figures["write_success_ratio"]) == (1, 0)


@pytest.mark.parametrize("through", ["console", "api"])
def test_retry_now_skips_the_wait_and_the_late_write_stays_no_success(write, hub, llm, owner, settings, through):
    observation = write(OUTAGES["The LLM is busy or down (HTTP 503)."])
    assert "Retry now" not in Operator(hub.project, OperatorRole.VIEWER, name="vera").reads("dashboard")
    llm.say({"facts": []})
    if through == "api":
        assert hub.post("/jobs/retry") == {"jobs": 1}
    else:
        assert "1 job was queued again" in owner.post("retry_all").text
    run_jobs()

    assert hub.get(f"/observations/{observation}")["status"] == "done"
    announce("worker", QueueName)
    page = owner.get("dashboard")
    assert "Nothing needs your attention" in page.text and "0% 0 of 1" in panel(page, "write-success")
    assert scrape(settings)["oldest_unformed_seconds"] == 0

    Observation.objects.update(received_at=timezone.now())
    assert re.search("100% 1 of 1 observations .* On the first try 0%", panel(owner.get("dashboard"), "write-success"))


def test_a_write_that_only_waits_is_shown_once_it_is_late_and_an_import_never(hub, owner):
    hub.send(text="The ferry leaves at nine.")
    announce("worker", QueueName)
    assert "Nothing needs your attention" in owner.reads("dashboard")
    Observation.objects.update(received_at=timezone.now() - timedelta(hours=3))
    assert "The oldest unformed write has waited 3 h." in owner.reads("dashboard")
    Observation.objects.update(origin="import")
    Job.objects.update(queue=QueueName.BULK)
    assert "Nothing needs your attention" in owner.reads("dashboard") and "Late 0" in owner.reads("dashboard")


def test_a_job_that_gets_on_again_is_no_longer_held_up(write, hub):
    def yielding(lease):
        raise Reschedule

    write(Response(status=500))
    skip_back_off()
    assert run_next(QueueName.KNOWLEDGE, dict.fromkeys(HANDLERS, yielding))
    assert hub.get("/status")["holdups"] == []


@pytest.mark.parametrize("reply", [Response(status=status) for status in (400, 403, 404, 418)] + ["words", {"a": 1}])
def test_the_llm_test_gives_its_cause_in_chinese(llm, owner, reply):
    llm.say(reply)
    assert re.search(r'notice error".*?<span>LLM [\u4e00-\u9fff]', owner.in_chinese().post("llm").text, re.S)


def test_the_sample_alerts_name_only_metrics_that_are_exported(write, settings):
    write(Response(status=500))
    settings.METRICS_TOKEN = "token"
    exported = set(
        re.findall(r"(?m)^memoryhub_\w+", Client().get("/metrics", headers={"Authorization": "Bearer token"}).text)
    )
    sample = re.search(r"```yaml\n(groups:.*?)```", (ROOT / "docs/reference/console.md").read_text(), re.S)[1]
    (group,) = yaml.safe_load(sample)["groups"]
    named = {name for rule in group["rules"] for name in re.findall(r"memoryhub_\w+", rule["expr"])}
    assert len(named) >= 4 and named <= exported
