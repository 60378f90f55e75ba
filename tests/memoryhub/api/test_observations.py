import json
import threading
from unittest.mock import Mock

import pytest

from memories.models import Job, Observation, Subject
from memoryhub import waiting
from retrieval.models import LoggedRecall
from tests.support.hub import run_jobs

NOTE = {"subject": "ada", "text": "The kiln cracked overnight."}


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


def said(**message):
    return {"subject": "ada", "messages": [{"role": "user", "content": "The kiln cracked.", **message}]}


BAD_BODIES = {
    "broken JSON": (b'{"subject": "ada", ', 400, "not valid JSON"),
    "not UTF-8": (b'{"subject": "\xff"}', 400, "not valid JSON"),
    "NaN": (b'{"subject": "ada", "event": {"load": NaN}}', 400, "NaN"),
    "an infinite number": (b'{"subject": "ada", "event": {"load": 1e999}}', 422, "event.load: must be a finite"),
    "an infinite number in metadata": (b'{"subject": "a", "text": "b", "metadata": {"c": 1e999}}', 422, "metadata"),
    "endless nesting": (b"[" * 100_000, 400, "nested"),
    "no body": (b"", 422, "body"),
    "a list": ([NOTE], 422, "body"),
    "too large": (NOTE | {"text": "x" * 2**21}, 413, "2 MiB"),
    "no subject": ({"text": "The kiln cracked."}, 422, "subject"),
    "a number as subject": (NOTE | {"subject": 7}, 422, "subject"),
    "a blank subject": (NOTE | {"subject": " "}, 422, "subject: must not be empty"),
    "a long subject": (NOTE | {"subject": "x" * 256}, 422, "255"),
    "no form": ({"subject": "ada"}, 422, "exactly one"),
    "two forms": (NOTE | {"event": {"kiln": "cracked"}}, 422, "exactly one"),
    "an unknown field": (NOTE | {"txet": "x"}, 422, "txet"),
    "an unknown field with a surrogate": (NOTE | {"\ud800": "x"}, 422, "unicode"),
    "blank text": (NOTE | {"text": " \n"}, 422, "text: must not be empty"),
    "NUL": (NOTE | {"text": "a\0b"}, 422, "NUL"),
    "a lone surrogate": (NOTE | {"text": "a\ud83db"}, 422, "surrogate"),
    "NUL in a message": (said(content="a\0b"), 422, "NUL"),
    "NUL in metadata": (NOTE | {"metadata": {"tags": [{"a\0": 1}]}}, 422, "NUL"),
    "NUL in a scope key": (NOTE | {"scope": {"a\0": "b"}}, 422, "NUL"),
    "a surrogate in a scope key": (NOTE | {"scope": {"\ud800": "b"}}, 422, "surrogate"),
    "deep metadata": (NOTE | {"metadata": nested(40)}, 422, "16 levels"),
    "large metadata": (NOTE | {"metadata": {"a": "x" * 20_000}}, 422, "16384"),
    "an unknown role": (said(role="narrator"), 422, "messages.0.role"),
    "an unknown field in a message": (said(contnet="x"), 422, "contnet"),
    "only empty messages": (said(content=""), 422, "empty"),
    "a message with no content at all": ({"subject": "ada", "messages": [{"role": "user"}]}, 422, "empty"),
    "no messages": ({"subject": "ada", "messages": []}, 422, "messages"),
    "too many messages": ({"subject": "ada", "messages": said()["messages"] * 1001}, 422, "1000"),
    "too many scope keys": (NOTE | {"scope": {f"k{n}": "v" for n in range(17)}}, 422, "16"),
    "year one": (NOTE | {"observed_at": "0001-01-01T00:00:00+14:00"}, 422, "observed_at: must lie between"),
    "year 9999": (NOTE | {"observed_at": "9999-12-31T23:59:59Z"}, 422, "observed_at: must lie between"),
    "no date": (NOTE | {"observed_at": "last week"}, 422, "ISO 8601"),
    "an impossible offset": (NOTE | {"observed_at": "2024-05-01T10:00:00+23:00"}, 422, "offset"),
    "an offset with seconds": (NOTE | {"observed_at": "2024-05-01T10:00:00+08:00:00.5"}, 422, "offset"),
    "a nested event": ({"subject": "ada", "event": {"kiln": {"state": "cracked"}}}, 422, "event.kiln: must be a"),
    "a list for a body": ([NOTE], 422, "JSON object"),
    "an empty event": ({"subject": "ada", "event": {"kiln": None}}, 422, "empty"),
    "a long scope value in an event": ({"subject": "ada", "event": {"component": "x" * 256}}, 422, "event.component"),
    "a fact that ends before it begins": (
        {"subject": "ada", "facts": [{"text": "Away", "valid_from": "2024-05-02", "valid_until": "2024-05-01"}]},
        422,
        "valid_until",
    ),
}


@pytest.mark.parametrize("case", BAD_BODIES)
def test_bad_input_is_refused_with_its_cause_and_nothing_is_stored(hub, case):
    body, status, cause = BAD_BODIES[case]
    response = hub.request("POST", "/observations", body)

    assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.json()
    assert not Subject.objects.exists()


def test_a_body_with_a_byte_order_mark_is_read(hub):
    assert hub.request("POST", "/observations", json.dumps(NOTE).encode("utf-8-sig")).status_code == 202


def test_a_time_with_no_offset_is_utc(hub):
    observation = hub.send(text="The kiln cracked.", observed_at="2024-05-01T10:00:00")

    assert hub.get(f"/observations/{observation}")["observed_at"] == "2024-05-01T10:00:00Z"


def test_the_same_key_and_body_give_the_same_observation(hub, other_hub):
    key = {"Idempotency-Key": "order-17"}
    first = hub.call("POST", "/observations", NOTE, headers=key)["id"]

    assert hub.call("POST", "/observations", dict(reversed(NOTE.items())), headers=key)["id"] == first
    assert hub.request("POST", "/observations", NOTE | {"text": "It is mended."}, headers=key).status_code == 409
    assert Job.objects.count() == 1
    assert other_hub.call("POST", "/observations", NOTE, headers=key)["id"] != first
    assert "order-17" not in str(list(Observation.objects.values()))


def test_subjects_match_exactly(hub):
    names = ["a/b@c.d", "lee_a", "leeXa", "Lee_a", "lee_a ", "lee%", "用户 7", "用户7"]
    for name in names:
        hub.send(name, event={"owner": f"<{name}>"})
    run_jobs()

    for name in names:
        assert [memory["text"] for memory in hub.memories(name)] == [f"owner: <{name}>"]
    assert [(row["subject"], row["memories"]) for row in hub.get("/subjects")["items"]] == [(n, 1) for n in names]


def test_waiting_ends_when_the_time_is_up(hub):
    observation = hub.send(text="The kiln cracked.")

    assert hub.get(f"/observations/{observation}", wait=0.05)["status"] == "pending"


def test_a_request_waits_only_where_a_thread_can_be_spared(hub, monkeypatch):
    observation, waits = hub.send(text="The kiln cracked."), Mock()
    monkeypatch.setattr(waiting, "slots", threading.Semaphore(1))
    monkeypatch.setattr(waiting, "wait_until_formed", waits)

    with waiting.slots:
        assert hub.get(f"/observations/{observation}", wait=60)["status"] == "pending"
    assert waits.call_count == 0
    for _ in range(2):
        hub.get(f"/observations/{observation}", wait=60)
    assert waits.call_count == 2


def test_pages_cover_every_memory_once_in_a_fixed_number_of_queries(hub, django_assert_num_queries):
    for number in range(5):
        hub.observe(event={"crate": number})
    texts, query = [], {"limit": 2}
    while query:
        # Two of them open and close the snapshot.
        with django_assert_num_queries(7):
            page = hub.get("/memories", **query)
        texts += [memory["text"] for memory in page["items"]]
        query = page["next"] and query | {"cursor": page["next"]}

    assert texts == [f"crate: {number}" for number in range(5)]


@pytest.mark.parametrize(
    "query", [{"cursor": "bm9wZQ=="}, {"cursor": "WyIyMDI0LTAxLTAxIiwxXQ=="}, {"kind": "x"}, {"subjet": "ada"}]
)
def test_a_bad_listing_query_names_its_field(hub, query):
    response = hub.request("GET", "/memories", **query)

    assert response.status_code == 422
    assert response.json()["detail"].startswith(next(iter(query)))


def test_a_key_over_its_rate_limit_is_told_when_to_return(hub, settings):
    settings.RATE_LIMIT = 2
    # Five calls pass the limit even where a minute ends among them.
    refused = [response for _ in range(5) if (response := hub.request("GET", "/status")).status_code == 429]

    assert "2 requests a minute" in refused[0].json()["detail"]
    assert 0 < int(refused[0]["Retry-After"]) <= 60


def test_an_unknown_route_or_method_is_answered_in_json(hub):
    for method, path, status in [("GET", "/memories/17", 404), ("PUT", "/status", 405)]:
        response = hub.request(method, path)
        assert (response.status_code, list(response.json())) == (status, ["detail"])


def test_the_api_page_loads_nothing_from_elsewhere(client):
    page = client.get("/api/v1/docs").content.decode()

    assert "/static/ninja/swagger-ui-bundle.js" in page
    assert "://" not in page


@pytest.mark.parametrize("user", ["kim:hunter22", "ghp_" + "hunter22" * 4])
def test_a_credential_in_a_scope_is_masked_and_the_scope_still_matches(hub, user):
    scope, other = ({"repository": f"https://{user}@git.example.org/{name}"} for name in ("mill", "loom"))
    formed = hub.observe(facts=[{"text": "Deploys go out on Tuesdays."}], scope=scope)
    reply = hub.post("/context", {"subject": "ada", "query": "When do deploys go out?", "scope": scope})

    assert "Tuesdays" in reply["context"] and hub.recall("When do deploys go out?", scope=other) == []
    assert "hunter22" not in str([formed, reply, hub.facts(), list(LoggedRecall.objects.values())])
