"""A short answer is stored with its question, which is somebody else's words."""

import json
from io import BytesIO

import pytest
from django.utils import timezone

from lifecycle.export.load import load_export
from lifecycle.maintenance.retention import purge_observations
from tests.support.hub import run_jobs
from tests.support.story import export
from tests.support.traces import assert_sound, places_holding

MARKER, STAND_IN = "Zorblax", "Quillon"
QUESTION, ANSWER = f"Who looks after the {STAND_IN} hives?", "I keep bees."


@pytest.fixture
def answered(hub, other_hub):
    """Mel asks and Jon answers. It is loaded from an export, so that no model decides what counts as an answer."""
    for name, text in (("Mel", QUESTION), ("Jon", ANSWER)):
        other_hub.observe(messages=[{"role": "user", "name": name, "content": text}], session="club")
    content = json.loads(export(other_hub))
    inferred = content["inferred"]
    for row in (*inferred["candidates"], *(one for memory in inferred["memories"] for one in memory["revisions"])):
        row["question"] = QUESTION if row["text"] == ANSWER else ""
    load_export(hub.project, BytesIO(json.dumps(content).replace(STAND_IN, MARKER).encode()))
    run_jobs()
    assert any(MARKER in (item["question"] or "") for item in hub.memories())


@pytest.mark.parametrize("past_retention", [False, True])
def test_an_erased_speakers_question_leaves_the_answer_at_once(hub, answered, past_retention):
    if past_retention:
        purge_observations(hub.project, timezone.now())

    hub.post("/erasures", {"subject": "ada", "speaker": "Mel"})

    assert {(item["text"], item["question"]) for item in hub.memories()} == {(ANSWER, None)}
    run_jobs()
    assert places_holding(MARKER) == set()
    assert_sound()


def test_a_deleted_question_leaves_the_answer(hub, answered):
    asking = hub.subject().observations.earliest("received_at")

    hub.call("DELETE", f"/observations/{asking.pk}")

    assert {item["text"] for item in hub.memories()} == {ANSWER}
    assert places_holding(MARKER) == set()
    assert_sound()


def test_a_speakers_export_holds_no_question_of_another(hub, answered):
    content = hub.request("GET", "/export", subject="ada", speaker="Jon").getvalue().decode()
    assert ANSWER in content and MARKER not in content
