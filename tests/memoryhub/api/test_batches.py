"""POST /observations/batch, and waiting on a POST."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from memories.ingest.batch import BatchInput, observe_batch
from memories.models import Job, Observation, Subject
from memories.projects.keys import create_key
from memories.vocabulary import Permission
from memoryhub import waiting
from tests.support.hub import Hub, run_jobs

KEY = {"Idempotency-Key": "night-17"}
NOTES = [
    {"subject": "zoe", "event": {"crate": 1}},
    {"subject": "ada", "facts": [{"text": "The kiln is in the shed.", "key": "kiln"}], "session": "b"},
    {"subject": "ada", "messages": [{"role": "assistant", "content": "The glaze needs an hour."}], "session": "a"},
]


def post(hub, observations, **options):
    return hub.request("POST", "/observations/batch", {"observations": observations}, **options)


def ids(response):
    assert response.status_code == 202, response.content
    return [item["id"] for item in response.json()["items"]]


def test_a_batch_is_answered_and_queued_in_its_own_order_and_formed_for_each_subject(hub):
    response = post(hub, NOTES)

    assert [item["status"] for item in response.json()["items"]] == ["pending"] * 3
    assert [str(pk) for pk in Job.objects.order_by("pk").values_list("observation", flat=True)] == ids(response)
    run_jobs()
    formed = [hub.get(f"/observations/{pk}") for pk in ids(response)]
    assert [(one["subject"], one["status"]) for one in formed] == [(note["subject"], "done") for note in NOTES]
    assert (len(hub.memories("zoe")), len(hub.memories("ada"))) == (1, 2)


@pytest.mark.parametrize(
    ("last", "status", "cause"),
    [
        ({"subject": "bo"}, 422, "observations.3: give exactly one"),
        ({"subject": "bo", "event": {"component": "x" * 256}}, 422, "observations.3.event.component"),
        ({"subject": "zz", "text": "Back again."}, 403, "observations.3.subject: it was erased"),
    ],
)
def test_one_refused_observation_is_named_and_none_is_stored(hub, last, status, cause):
    hub.post("/erasures", {"subject": "zz", "block": True})
    response = post(hub, [*NOTES, last])

    assert (response.status_code, response.json()["detail"][: len(cause)]) == (status, cause)
    assert not (Subject.objects.exists() or Job.objects.exists())


def test_an_empty_or_overlong_batch_and_a_parameter_are_refused(hub):
    responses = [post(hub, []), post(hub, NOTES[:1] * 1001), post(hub, NOTES, wait=5)]

    assert [(r.status_code, r.json()["detail"].partition(":")[0]) for r in responses] == [
        (422, "observations"),
        (422, "observations"),
        (422, "wait"),
    ]


def test_a_key_stores_its_batch_once_and_no_other(hub):
    first = ids(post(hub, NOTES, headers=KEY))

    assert ids(post(hub, NOTES, headers=KEY)) == first
    for other in (NOTES[:2], [*NOTES, {"subject": "aa", "text": "More."}], NOTES[::-1]):
        assert post(hub, other, headers=KEY).status_code == 409
    assert (Observation.objects.count(), Job.objects.count(), Subject.objects.count()) == (3, 3, 2)


def test_a_retry_brings_back_nothing_that_was_deleted_or_erased(hub):
    first = ids(post(hub, NOTES, headers=KEY))
    hub.call("DELETE", f"/observations/{first[1]}")
    hub.post("/erasures", {"subject": "zoe"})
    run_jobs()

    assert ids(post(hub, NOTES, headers=KEY)) == first
    assert [str(pk) for pk in Observation.objects.values_list("pk", flat=True)] == first[2:]
    assert [subject.name for subject in Subject.objects.all()] == ["ada"]


@pytest.mark.django_db(transaction=True)
def test_batches_in_opposite_orders_do_not_deadlock(project):
    def send(number):
        said = {"messages": [{"role": "user", "content": f"Round {number}."}]}
        notes = [{"subject": f"s{place // 4}", "session": str(place % 4), **said} for place in range(20)]
        try:
            return len(observe_batch(project, BatchInput(observations=notes[:: 1 if number % 2 else -1])))
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(send, range(8))) == Observation.objects.count() == 160


@pytest.fixture
def prompt_worker(monkeypatch):
    """Runs the jobs as a request begins to wait."""
    wait = waiting.wait_until_formed
    monkeypatch.setattr(waiting, "wait_until_formed", lambda *arguments: (run_jobs(), wait(*arguments)))


def test_a_post_that_waits_answers_as_the_get_does(hub, prompt_worker):
    response = hub.request("POST", "/observations", NOTES[1], wait=30)
    formed = response.json()

    assert (response.status_code, formed["status"], formed["candidates"][0]["decision"]) == (200, "done", "new")
    assert formed == hub.get(f"/observations/{formed['id']}")


def test_a_post_stops_waiting_when_the_time_is_up(hub):
    assert hub.call("POST", "/observations", NOTES[0], wait=0.02)["status"] == "pending"


def test_a_key_that_may_not_read_waits_and_learns_only_the_status(project, prompt_worker):
    writer = Hub(project, create_key(project.name, [Permission.WRITE])[1])
    response = writer.request("POST", "/observations", NOTES[1], wait=30)

    assert (response.status_code, sorted(response.json()), response.json()["status"]) == (202, ["id", "status"], "done")


def test_a_waiting_retry_of_a_deleted_observation_gets_its_id(hub):
    first = hub.call("POST", "/observations", NOTES[0], headers=KEY)["id"]
    hub.call("DELETE", f"/observations/{first}")

    assert hub.call("POST", "/observations", NOTES[0], headers=KEY, wait=30) == {"id": first, "status": "done"}


@pytest.mark.parametrize("query", [{"wait": -1}, {"wait": "nan"}, {"wiat": 5}])
def test_a_bad_parameter_stores_nothing(hub, query):
    assert hub.request("POST", "/observations", NOTES[0], **query).status_code == 422
    assert not Observation.objects.exists()
