from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import DatabaseError, connection
from django.utils import timezone
from redis import RedisError

from lifecycle.models import Erasure
from lifecycle.privacy import ledger
from lifecycle.privacy.deletion import caches
from lifecycle.privacy.erasure import job
from lifecycle.privacy.erasure.counts import preview_erasure
from lifecycle.privacy.erasure.request import erased_since, request_erasure
from memories.errors import Blocked
from memories.ingest.observe import observe
from memories.ingest.schemas import ObservationInput
from memories.jobs import lease
from memories.models import Candidate, Entry, Evidence, Family, Job, Observation, QueueName, Revision, Subject, Vector
from memories.search import index
from tests.benchmarks.seeding import seed_subject
from tests.support.hub import run_jobs, skip_back_off
from tests.support.live import wait_until
from tests.support.story import TRIP, export, memory, texts
from tests.support.traces import assert_sound, cached_fields, places_holding, rows

MARKER = "Zorblax"


def erase(hub, subject="ada", **options):
    accepted = hub.post("/erasures", {"subject": subject, **options})
    run_jobs()
    return hub.get(f"/erasures/{accepted['id']}")


def write(hub, subject="ada", speaker=None):
    message = {"role": "user", "content": "It rained all day.", "name": speaker}
    return hub.request("POST", "/observations", {"subject": subject, "messages": [message]}).status_code


def test_a_large_subject_is_erased_with_the_right_counts_and_its_neighbours_are_untouched(hub, other_hub):
    seed_subject(hub.project, "ada", 1250, distinct=20)
    neighbours = [
        seed_subject(hub.project, "ada ", 10, distinct=20),
        seed_subject(other_hub.project, "ada", 10, distinct=20),
    ]
    theirs = f"subject_id IN ({neighbours[0].pk}, {neighbours[1].pk})"
    tables = [model._meta.db_table for model in (Observation, Family, Revision, Evidence, Candidate, Entry, Vector)]
    before, preview = [rows(table, theirs) for table in tables], preview_erasure(hub.project, "ada")

    receipt = erase(hub)
    each = dict.fromkeys(("memories", "revisions", "evidence", "candidates", "vectors"), 1250)
    assert receipt["counts"] == preview == each | {"observations": 125, "reviews": 0, "recalls": 0}
    assert (receipt["status"], receipt["verified"]) == ("done", True)
    assert [rows(table) for table in tables] == before
    assert list(Subject.objects.order_by("pk")) == neighbours


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"subject": ""}, "subject"),
        ({"subject": " \t"}, "subject"),
        ({}, "subject"),
        ({"subject": "ada", "speaker": ""}, "speaker"),
        ({"subject": "ada", "speaker": "ada"}, "speaker"),
        ({"subject": "ada", "received_at": "2099-01-01"}, "received_at"),
    ],
)
def test_a_request_that_could_erase_the_wrong_thing_is_refused(hub, body, field):
    assert write(hub) == 202
    response = hub.request("POST", "/erasures", body)
    assert (response.status_code, response.json()["detail"].split(":")[0]) == (422, field)
    assert hub.subject() and not Erasure.objects.exists()


def test_a_subject_is_hidden_from_acceptance_and_a_later_write_starts_afresh(hub):
    observation = hub.say(f"I own a cat named {MARKER}.")
    fact = hub.facts()[0]["id"]
    response = hub.request("POST", "/erasures", {"subject": "ada"})
    assert (response.status_code, response.json()["status"], response.json()["verified"]) == (202, "pending", False)
    assert (hub.recall("cat"), hub.memories(), hub.get("/subjects")["items"]) == ([], [], [])
    for path in (f"/memories/{fact}", f"/observations/{observation['id']}", "/export?subject=ada"):
        assert hub.request("GET", path).status_code == 404

    hub.state("I keep bees")
    assert (texts(hub), places_holding(MARKER)) == (["I keep bees"], set())


@pytest.mark.parametrize(
    ("received", "due"),
    [("2024-01-31T10:00:00Z", "2024-02-29T10:00:00Z"), ("2023-12-15T00:00:00Z", "2024-01-15T00:00:00Z")],
)
def test_a_request_is_due_one_calendar_month_after_it_was_received(hub, received, due):
    receipt = erase(hub, received_at=received)
    assert (receipt["received_at"], receipt["due_at"]) == (received, due)


def test_someone_unknown_gets_an_empty_receipt_and_can_be_blocked_and_looked_up(hub, other_hub):
    receipt = hub.post("/erasures", {"subject": MARKER, "block": True})
    assert (receipt["status"], set(receipt["counts"].values())) == ("done", {0})
    assert (write(hub, MARKER), places_holding(MARKER)) == (403, set())
    assert [found["id"] for found in hub.get("/erasures", subject=MARKER)["items"]] == [receipt["id"]]
    assert other_hub.get("/erasures", subject=MARKER)["items"] == []
    assert other_hub.request("GET", f"/erasures/{receipt['id']}").status_code == 404
    assert write(other_hub, MARKER) == 202
    assert erased_since(hub.project, MARKER, timezone.now() - timedelta(hours=1))
    assert not erased_since(hub.project, MARKER, timezone.now())


def test_a_repeated_request_is_not_done_while_data_is_left(hub):
    hub.state("I keep bees")
    requests = [hub.post("/erasures", {"subject": "ada"}) for _ in range(2)]
    assert [request["status"] for request in requests] == ["pending", "pending"]
    run_jobs()
    assert not Erasure.objects.unfinished() and not Subject.objects.exists()


def test_an_interrupted_erasure_goes_on_and_counts_each_row_once(hub, monkeypatch):
    seed_subject(hub.project, "ada", 20, distinct=20)
    erasure = request_erasure(hub.project, "ada", actor="test")
    erase_batch, calls = job.erase_subject_batch, []

    def fail_after_the_second(subject):
        calls.append(erase_batch(subject))
        if len(calls) == 2:
            raise DatabaseError
        return calls[-1]

    monkeypatch.setattr(job, "erase_subject_batch", fail_after_the_second)
    monkeypatch.setattr(lease, "SLICE_SECONDS", 0)
    run_jobs(allow_errors=True)
    erasure.refresh_from_db()
    assert (erasure.status, erasure.counts["candidates"], erasure.counts["memories"]) == ("pending", 20, 0)
    assert 0 < erasure.percent < 100

    skip_back_off()
    run_jobs()
    erasure.refresh_from_db()
    assert (erasure.status, erasure.counts) == ("done", erasure.expected)


def test_there_is_no_receipt_until_redis_is_cleared(hub, monkeypatch):
    hub.state(f"I own a cat named {MARKER}")
    hub.recall("cat")
    with monkeypatch.context() as outage:
        outage.setattr(caches, "clear_subject", Mock(side_effect=RedisError))
        erasure = request_erasure(hub.project, "ada", actor="test")
        run_jobs(allow_errors=True)
    assert hub.get(f"/erasures/{erasure.pk}")["status"] == "pending"
    skip_back_off()
    run_jobs()
    assert (hub.get(f"/erasures/{erasure.pk}")["status"], cached_fields()) == ("done", set())


@pytest.mark.parametrize("speaker", ["", "Mel"])
@pytest.mark.parametrize("queues_before", [(), (QueueName.EPISODES,)], ids=["episodes job", "facts job"])
def test_a_worker_that_has_read_its_sources_when_they_are_erased_writes_nothing(
    hub, monkeypatch, speaker, queues_before
):
    hub.send(messages=[{"role": "user", "name": "Mel", "content": f"I own a cat named {MARKER}."}])
    for queue in queues_before:
        run_jobs(queue)
    prepare, hold_back = index.prepare, timezone.now() + timedelta(hours=1)

    def erase_meanwhile(texts):
        monkeypatch.undo()
        request_erasure(hub.project, "ada", speaker=speaker, actor="test")
        # The erasure's own job must not be what removes the worker's rows.
        Job.objects.filter(name="erase").update(due_at=hold_back)
        return prepare(texts)

    held = set(Family.objects.all())
    monkeypatch.setattr(index, "prepare", erase_meanwhile)
    run_jobs()
    assert Erasure.objects.unfinished().exists()
    assert set(Family.objects.all()) == held


def test_a_speaker_is_erased_from_a_shared_subject_and_the_others_stay(hub):
    said = [("Melusine", f"I own a cat named {MARKER}."), ("Jon", "I keep bees."), ("Melusine", f"Is {MARKER} ill?")]
    said += [("Jon", " ".join(TRIP * 2)), ("Jon", " ".join(TRIP[::-1] * 2))]
    hub.observe(messages=[{"role": "user", "name": name, "content": text} for name, text in said], session="club")
    alone = [{"role": "user", "name": "Melusine", "content": f"How far is {MARKER} Bay?"}]
    hub.observe(messages=alone, session="Melusine 1", metadata={"from": "Melusine"})
    hub.send(messages=alone)
    hub.recall(f"Melusine and {MARKER}")
    hub.post(f"/memories/{memory(hub, 'cat named')['id']}/forget", {"reason": f"{MARKER} ran away"})
    jons = [item for item in hub.memories() if item["speaker"] == "Jon"]
    preview = preview_erasure(hub.project, "ada", "Melusine")

    accepted = hub.post("/erasures", {"subject": "ada", "speaker": "Melusine", "block": True})
    context = hub.post("/context", {"subject": "ada", "query": "cat", "session": "club"})
    assert hub.memories() == jons
    assert MARKER not in f"{context} {export(hub)}"

    run_jobs()
    assert_sound()
    assert hub.get(f"/erasures/{accepted['id']}")["counts"] == preview
    assert (preview["observations"], preview["memories"], preview["recalls"]) == (3, 5, 1)
    assert places_holding(MARKER) == places_holding("Melusine") == set()
    assert [item for item in hub.memories() if item["kind"] != "summary"] == jons
    assert len(hub.memories(kind="summary")) == 1
    assert Observation.objects.get(session="club").part(0).text == " " * len(said[0][1])
    assert (write(hub, speaker="Melusine"), write(hub, speaker="Jon")) == (403, 202)


def test_what_a_speaker_says_after_the_request_stays(hub):
    def send(text):
        hub.send(messages=[{"role": "user", "name": "Mel", "content": text}])

    send(f"I own a cat named {MARKER}.")
    run_jobs()
    hub.post("/erasures", {"subject": "ada", "speaker": "Mel"})
    send("I keep bees.")
    run_jobs()
    assert (texts(hub, kind="semantic"), places_holding(MARKER)) == (["I keep bees."], set())


def test_a_first_write_that_races_a_blocking_erasure_is_refused(transactional_db, hub, monkeypatch):
    record, writes = ledger.record, []

    def write_on_another_connection():
        try:
            return observe(hub.project, ObservationInput(subject="ada", text="It rained all day."))
        finally:
            connection.close()

    def write_meanwhile(entry):
        writes.append(pool.submit(write_on_another_connection))
        wait_until(lambda: rows("pg_locks", "NOT granted"), seconds=20, pause=0.01)
        record(entry)

    monkeypatch.setattr(ledger, "record", write_meanwhile)
    with ThreadPoolExecutor() as pool:
        request_erasure(hub.project, "ada", block=True, actor="test")
    assert isinstance(writes[0].exception(), Blocked)
    assert not Subject.objects.exists()
