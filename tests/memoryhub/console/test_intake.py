"""Observations, jobs and imports."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memories.models import Candidate, Job, JobState, Observation
from tests.memoryhub.console.operator import text_of
from tests.support.hub import run_jobs


def test_an_observation_shows_each_decision_with_its_reason_and_comparisons(hub, owner):
    hub.say("I keep two goats.", session="monday")
    observation = hub.say("okay, thank you", "I keep two goats.", session="friday")
    page = owner.reads("observation", observation["id"])
    told = [one for one in observation["candidates"] if one["decision"] in ("rejected", "reinforcement")]
    assert len(told) >= 2
    for candidate in told:
        assert candidate["decision"].title() in page and candidate["reason"] in page
    assert "Compared with 1 fact" in page


def test_failed_jobs_are_retried_one_by_one_or_all_but_only_in_this_project(hub, other_hub, owner):
    for sender in (hub, hub, hub, other_hub):
        sender.send(text="The ferry leaves at nine.")
    Job.objects.update(state=JobState.FAILED, error="TimeoutError")
    assert "TimeoutError" in owner.reads("jobs", state="failed")

    assert "1 job was queued again" in owner.post("retry", hub.project.jobs.first().pk).text
    assert "2 jobs were queued again" in owner.post("retry_all").text
    assert Job.objects.failed().get().project == other_hub.project


def test_an_observation_is_deleted_with_its_memories(hub, owner):
    owner.post("delete_observation", hub.say("I keep two goats.")["id"])
    assert (hub.memories(), owner.audited) == ([], ["delete_observation"])


def test_an_upload_shows_its_progress_and_each_bad_record(owner):
    chat = json.dumps({"messages": [{"role": "user", "content": "I row on Sundays."}]})
    page = owner.post("upload", file=SimpleUploadedFile("chat.jsonl", f"{chat}\n{{broken\n".encode()), subject="ada")
    assert "Waiting" in text_of(page) and "hx-get" in page.text

    run_jobs()
    page = owner.get("import", page.context["run"].pk)
    (problem,) = page.context["run"].problems
    assert "Stored 1 Already there 0 Skipped 1" in text_of(page)
    assert f"{problem['position']} {problem['cause']}" in text_of(page)
    assert "第 2 行 不是有效的 JSON" in owner.in_chinese().reads("import", page.context["run"].pk)
    assert "hx-get" not in page.text
    assert Observation.objects.get().origin == "import"


def test_a_file_of_no_known_shape_is_refused_at_its_field(owner):
    page = owner.post("upload", file=SimpleUploadedFile("notes.txt", b"plain words"), subject="ada")
    assert (list(page.context["form"].errors), owner.audited) == (["file"], [])


@pytest.mark.parametrize(
    ("scores", "shown"),
    [
        ({"probabilities": {"same": 0.001, "both": 0.1, "replaces": 0.899}}, "0.50 Replaces it 0.90 Both hold 0.10 "),
        ({"forward": {"entails": 0.2, "contradicts": 0.7}, "backward": None}, "0.50 – "),
    ],
    ids=["current", "stored by 0.1.0"],
)
def test_a_comparison_shows_its_probabilities_where_it_has_them(hub, owner, scores, shown):
    fact = hub.state("The shed is red.", key="shed")["memory_id"]
    pair = {"memory_id": fact, "revision": 1, "relation": "conflict", "similarity": 0.5, "effect": "revised"}
    Candidate.objects.update(comparisons=[pair | scores])
    assert f"In conflict {shown}Revised" in owner.reads("observation", Observation.objects.get().pk)
