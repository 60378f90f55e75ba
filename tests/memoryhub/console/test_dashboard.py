"""The figures, against a history small enough to work out on paper."""

import html
import re
from datetime import timedelta
from uuid import uuid4

import pytest
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from lifecycle.privacy.erasure.request import request_erasure
from memories.history.records import load_records
from memories.jobs.workers.presence import announce
from memories.models import Family, Observation, QueueName
from retrieval.types import Recall, Recalled, RecallRequest
from retrieval.usage.feedback import give_feedback
from retrieval.usage.log import Cost, log_recall
from tests.memoryhub.console.operator import text_of


@pytest.fixture
def history(hub):
    """Writes: 3 formed at once, 1 on a retry, 1 failed, 1 pending; and a failure three days ago.

    Recalls, by their scores: (0.9, 0.5) with the first used; (0.8, 0.6, 0.2) with the first used, the first two
    judged relevant and the third not; (0.6) with no feedback; an empty one; and (0.1) in the playground.
    """
    for pet in ("goats", "bees", "hens", "ducks"):
        hub.observe(event={"keeps": pet})
    for seconds, observation in enumerate(Observation.objects.order_by("received_at"), 1):
        observation.recallable_at = observation.received_at + timedelta(seconds=seconds)
        observation.retried = seconds == 4
        observation.save()
    failed, old, _pending = (hub.send(text="Nothing came of this.") for _ in range(3))
    Observation.objects.filter(pk__in=[failed, old]).update(status="failed", retried=True)
    Observation.objects.filter(pk=old).update(received_at=timezone.now() - timedelta(days=3))

    records = load_records(Family.objects.all())
    first, second, third = (record.id for record in records[:3])

    def recall(*scores, playground=False):
        memories = [
            Recalled(**vars(r), score=s, said_at=r.valid_from, disputed_by=[], doubted_by=None)
            for r, s in zip(records, scores, strict=False)
        ]
        found = Recall(uuid4(), memories, [], subjects=[hub.subject()])
        log_recall(
            hub.project, RecallRequest(subject="ada", query="pets"), found, Cost(20, 1, 4), playground=playground
        )
        return found.recall_id

    give_feedback(hub.project, recall(0.9, 0.5), used=[first])
    verdicts = {first: True, second: True, third: False}
    give_feedback(hub.project, recall(0.8, 0.6, 0.2), used=[first], relevant=verdicts)
    recall(0.6)
    recall()
    recall(0.1, playground=True)


def panel(response, name):
    section = re.search(rf'<section id="{name}".*?</section>', response.text, re.S)[0]
    return " ".join(re.sub(r"<svg.*</svg>|<[^>]*>", " ", section, flags=re.S).split())


def scrape(settings, **query):
    settings.METRICS_TOKEN = "token"
    reply = Client().get("/metrics", query, headers={"Authorization": "Bearer token"})
    samples = [sample for family in text_string_to_metric_families(reply.text) for sample in family.samples]
    return {sample.name.removeprefix("memoryhub_"): sample.value for sample in samples}


def test_the_three_figures_of_a_known_history(history, owner):
    page = owner.get("dashboard")
    writes, relevance, use = (panel(page, name) for name in ("write-success", "relevance", "utilization"))

    assert "Write success 80% 4 of 5 observations" in writes
    assert "On the first try 60% Late 0 Failed 1 Backlog of jobs 3" in writes
    assert "Recallable in, p50 / p95 2.5 s / 3.9 s" in writes
    # (0.9 + 0.5 + 0.8 + 0.6 + 0.2 + 0.6) / 6
    assert "Recall relevance 0.60 mean score of 6 returned" in relevance
    assert "Judged relevant 66.7% Memories judged 3 Recalls 4" in relevance
    assert "Utilization 40% 2 of 5 delivered memories" in use
    assert "Feedback coverage 66.7% Recalls with feedback 2 Recalls with results 3" in use

    assert "25% 1 of 4" in panel(page, "empty")
    assert "25% 4 of 16" in panel(page, "cache")
    assert "66.7% 4 of 6 observations" in panel(owner.get("dashboard", period="week"), "write-success")


def test_prometheus_gets_the_same_figures(history, settings):
    figures = scrape(settings)
    expected = {
        "write_success_ratio": 4 / 5,
        "write_first_try_ratio": 3 / 5,
        "recall_relevance_ratio": 0.6,
        "judged_relevance_ratio": 2 / 3,
        "utilization_ratio": 2 / 5,
        "utilization_samples": 5,
        "feedback_coverage_ratio": 2 / 3,
    }
    assert {name: figures[name] for name in expected} == pytest.approx(expected)
    assert scrape(settings, period="week")["write_success_ratio"] == pytest.approx(4 / 6)


def test_each_count_leads_to_as_many_rows(history, hub, owner):
    hub.state("I keep geese.")
    links = re.findall(r'<a [^>]*href="([^"]+)">(\d+)</a>', owner.get("dashboard").text)
    assert len(links) > 15
    for url, count in links:
        # Three memories were judged, in one recall.
        rows = 1 if "judged" in url else int(count)
        assert owner.client.get(html.unescape(url)).context["page"].paginator.count == rows, url


def test_no_data_never_reads_as_a_number(owner, settings):
    page = owner.get("dashboard")
    for name in ("write-success", "relevance", "utilization", "latency", "empty", "cache", "tokens"):
        assert "no data" in panel(page, name)
        assert "%" not in panel(page, name)
        assert re.search("POST /api/v1/|It needs a recall", panel(page, name))
    assert "Send your first observation" in page.text
    timings = {name: value for name, value in scrape(settings).items() if name.endswith(("_ratio", "_seconds"))}
    assert timings == {"oldest_unformed_seconds": 0}


def test_a_short_history_saves_no_tokens_and_never_fewer(hub, owner, settings):
    hub.state("I keep two goats.")
    assert (
        hub.post("/context", {"subject": "ada", "query": "How many goats do I keep?"})["tokens"]
        > hub.subject().history_tokens
    )
    assert "Tokens saved 0 of" in panel(owner.get("dashboard"), "tokens")
    assert scrape(settings)["tokens_saved"] == 0


def test_first_steps_lead_to_a_recall_and_to_feedback(hub, owner):
    assert "Send your first observation" in owner.reads("dashboard")
    hub.say("I keep two goats.")
    owner.post("playground", subject="ada", query="How many goats do I keep?")
    assert "Make your first recall" in owner.reads("dashboard")

    for following in ("Send your first feedback", "Write success"):
        path, body = re.search(r"/api/v1(\S+) .*?-d '(.*?)'", panel(owner.get("dashboard"), "first-steps")).groups()
        hub.post(path, body.encode())
        assert following in owner.reads("dashboard")
    assert 'id="first-steps"' not in owner.get("dashboard").text


def test_first_steps_can_be_hidden(owner):
    assert 'id="first-steps"' not in owner.post("hide_first_steps").text


def test_what_needs_action_comes_first(ids, hub, owner):
    hub.send(messages=[{"role": "user", "name": "bo", "content": "The gate is green."}])
    request_erasure(hub.project, "ada", speaker="bo", actor="test", received_at=timezone.now() - timedelta(days=40))
    announce("worker", [QueueName.EPISODES, QueueName.BULK])
    first = owner.reads("dashboard").partition("Write success")[0]
    for notice in ("No live worker: Knowledge", "1 erasure is due Overdue", "1 job failed", "1 contradiction waits"):
        assert notice in first


def test_a_healthy_project_says_so(owner):
    announce("worker", QueueName)
    assert "Nothing needs your attention" in owner.reads("dashboard")


def test_a_refresh_gets_the_figures_without_the_page(owner):
    fragment = owner.client.get(owner.url("dashboard"), headers={"HX-Request": "true"})
    assert "Write success" in text_of(fragment)
    assert "<html" not in fragment.text


@pytest.mark.parametrize(
    ("token", "header", "period", "status"),
    [("", "Bearer ", "day", 404), ("t", "", "day", 401), ("t", "Bearer é", "day", 401), ("t", "Bearer t", "year", 422)],
)
def test_metrics_are_refused_with_the_cause(db, settings, token, header, period, status):
    settings.METRICS_TOKEN = token
    reply = Client().get("/metrics", {"period": period}, headers={"Authorization": header})
    assert (reply.status_code, list(reply.json())) == (status, ["detail"])
