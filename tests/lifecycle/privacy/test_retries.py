"""A write that arrives again after what it stored was deleted."""

import pytest

from memories.models import Observation, Subject
from tests.support.hub import run_jobs
from tests.support.story import memory, texts
from tests.support.traces import places_holding

MARKER = "Zorblax"
SAID = f"I own a cat named {MARKER}."


def write(hub, text=SAID, key="turn-1"):
    body = {"subject": "ada", "messages": [{"role": "user", "name": "Mel", "content": text}]}
    return hub.request("POST", "/observations", body, headers={"Idempotency-Key": key})


DELETIONS = {
    "observation": lambda hub, id: hub.call("DELETE", f"/observations/{id}"),
    "memory": lambda hub, id: hub.call("DELETE", f"/memories/{memory(hub, MARKER)['id']}"),
    "speaker": lambda hub, id: hub.post("/erasures", {"subject": "ada", "speaker": "Mel"}),
    "subject": lambda hub, id: hub.post("/erasures", {"subject": "ada"}),
}


@pytest.mark.parametrize("deleted", DELETIONS)
def test_a_late_retry_gets_the_first_answer_and_brings_nothing_back(hub, deleted):
    first = write(hub).json()["id"]
    run_jobs()
    DELETIONS[deleted](hub, first)

    for _ in ("before the deletion's jobs", "after them"):
        retry = write(hub)
        assert (retry.status_code, retry.json()) == (202, {"id": first, "status": "done"})
        run_jobs()
        assert places_holding(MARKER) == set()
    assert Subject.objects.exists() == (deleted != "subject")


def test_a_retry_that_first_arrives_once_the_erasure_is_done_brings_nothing_back(hub):
    write(hub)
    hub.post("/erasures", {"subject": "ada"})
    run_jobs()
    assert (write(hub).status_code, Subject.objects.exists()) == (202, False)


def test_a_deleted_observations_key_is_still_refused_for_another_body_and_free_in_another_project(hub, other_hub):
    hub.call("DELETE", f"/observations/{write(hub).json()['id']}")
    assert (write(hub, "I keep bees.").status_code, Observation.objects.count()) == (409, 0)
    assert (write(other_hub).status_code, Observation.objects.count()) == (202, 1)


def test_a_subject_that_starts_afresh_may_use_its_old_keys_for_new_words(hub):
    write(hub)
    hub.post("/erasures", {"subject": "ada"})
    run_jobs()
    assert write(hub, "I keep bees.").json()["id"] == write(hub, "I keep bees.").json()["id"]
    run_jobs()
    assert texts(hub, kind="semantic") == ["I keep bees."]


def test_a_retry_for_a_blocked_subject_is_refused(hub):
    write(hub)
    hub.post("/erasures", {"subject": "ada", "block": True})
    run_jobs()
    assert write(hub).status_code == 403
