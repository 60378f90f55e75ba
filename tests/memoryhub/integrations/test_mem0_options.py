"""The options that mem0's API description lists, sent as plain HTTP."""

import pytest

from retrieval.models import LoggedRecall
from retrieval.replay import logged_call, replay
from tests.memoryhub.integrations.test_mem0_filters import ADA, add, post, texts  # noqa: F401
from tests.support.episodes import chat
from tests.support.hub import run_jobs

# ruff: noqa: F811


def put(hub, memory_id, **body):
    response = hub.client.put(f"/v1/memories/{memory_id}/", body, "application/json")
    assert response.status_code == 200, response.content
    return response.json()


def test_a_search_returns_more_than_a_hundred_and_can_be_replayed(hub, post):
    chat(hub, *(f"Invoice {number} was paid by bank transfer." for number in range(130)))
    asked = {"query": "Which invoice was paid by bank transfer?", "filters": ADA}

    assert len(texts(post("search/", **asked, top_k=1000))) == 130
    assert len(replay(hub.project, logged_call(LoggedRecall.objects.get()))[0].memories) == 130
    assert post("search/", **asked, top_k=1001).status_code == 400


@pytest.mark.parametrize(
    "when",
    [
        {"timestamp": 1_646_065_800},
        {"observation_datetime": "2022-03-01T00:30:00"},
        {"observation_datetime": "2022-02-28T16:30:00Z"},
        {"observation_date": "2022-03-01"},
    ],
)
def test_yesterday_is_read_in_the_time_zone(hub, add, when):
    add("I sold my bike yesterday.", **ADA, timezone="Asia/Shanghai", **when)

    assert hub.memories(kind="episodic")[0]["valid_from"] == "2022-02-28T00:00:00+08:00"


@pytest.mark.parametrize(
    "bad", [{"timezone": "Asia"}, {"timezone": "../UTC"}, {"timezone": 8}, {"observation_date": "03/04/2024"}]
)
def test_a_bad_zone_or_date_is_named(post, bad):
    response = post("add/", messages=[{"role": "user", "content": "Hello."}], **ADA, **bad)

    assert (response.status_code, response.json()["detail"].partition(":")[0]) == (400, *bad)


def test_keywords_and_a_page_in_the_body_narrow_a_list(add, post, relate):
    add("Green tea", "A green canoe", "Tea towels, green and white", **ADA, infer=False)

    assert texts(post("", filters=ADA, keywords="tea GREEN")) == ["Green tea", "Tea towels, green and white"]
    assert texts(post("", filters=ADA, page=2, page_size=1)) == ["A green canoe"]
    assert texts(post("?page=3", filters=ADA, page=2, page_size=1)) == ["Tea towels, green and white"]
    assert post("", filters=ADA, page=0).status_code == 400


@pytest.mark.parametrize("timestamp", ["2024-03-01", None])
def test_all_that_a_message_gives_expires_with_it(hub, add, post, timestamp):
    said = ("I am allergic to celery.", "The boiler made a knocking sound.")
    add(*said, **ADA, timestamp=timestamp, expiration_date="2024-04-01")

    assert {(memory["kind"], memory["status"]) for memory in hub.memories()} == {
        ("episodic", "expired"),
        ("semantic", "expired"),
    }
    assert texts(post("", filters=ADA)) == texts(post("search/", query="celery boiler", filters=ADA)) == []
    assert hub.recall("celery boiler") == []
    shown = post("", filters=ADA, show_expired=True).json()["results"]
    assert sorted((one["memory"], one["expiration_date"]) for one in shown) == [(text, "2024-04-01") for text in said]


def test_an_update_sets_and_clears_the_expiration_date_of_a_fact_or_an_episode(hub, add, post):
    said = ["I am allergic to celery.", "The boiler made a knocking sound."]
    add(*said, **ADA, timestamp="2024-03-01")
    ids = [memory["id"] for memory in post("", filters=ADA).json()["results"]]

    for day, expected in (("2099-01-31", said), ("2024-04-01", []), (None, said)):
        assert [put(hub, pk, expiration_date=day)["expiration_date"] for pk in ids] == [day, day]
        assert sorted(texts(post("", filters=ADA))) == expected
        assert sorted(texts(post("search/", query="celery allergy, boiler knocking", filters=ADA))) == expected
    assert put(hub, ids[0], text="Changed.")["expiration_date"] is None


def test_results_name_their_speaker_and_can_be_filtered_by_one(post):
    lines = [("Wen", "I live in Tartu."), ("Tomas", "I live in Cork."), (None, "I live in Graz.")]
    post("add/", messages=[{"role": "user", "name": n, "content": text} for n, text in lines], async_mode=True, **ADA)
    run_jobs()

    found = post("search/", query="Where do I live?", filters=ADA).json()["results"]
    assert {(one["actor_id"], one["memory"]) for one in found} == set(lines)
    assert texts(post("", filters=ADA | {"actor_id": "Tomas"})) == ["I live in Cork."]


def test_events_are_listed_newest_first_a_page_at_a_time(hub, add, post):
    add("A red canoe", **ADA, infer=False)
    waiting = post("add/", messages=[{"role": "user", "content": "I keep bees."}], async_mode=True, **ADA).json()

    first = hub.client.get("/v1/events/?page_size=1").json()
    assert (first["count"], [(one["id"], one["status"]) for one in first["results"]]) == (
        2,
        [(waiting["event_id"], "PENDING")],
    )
    (older,) = hub.client.get(first["next"]).json()["results"]
    assert older == hub.client.get(f"/v1/event/{older['id']}/").json()
    assert (older["results"][0]["memory"], older["latency"] > 0) == ("A red canoe", True)


@pytest.mark.parametrize(
    ("path", "cause", "names_mem0"),
    [
        ("/v1/chat/completions", "/openai/v1", False),
        ("/v1/recall", "/api/v1", False),
        ("/v1/ping", "end with a slash", True),
        ("/v1/exports/", "does not support", True),
    ],
)
def test_only_a_route_of_mem0s_is_answered_as_one(hub, path, cause, names_mem0):
    response = hub.client.post(path)
    detail = response.json()["detail"]

    assert (response.status_code, cause in detail, "mem0" in detail) == (404, True, names_mem0)
