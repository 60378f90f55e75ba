"""Every route of these entry points, found by walking them, with each kind of wrong key."""

import json
import re

import pytest
from django.test import Client

from memories.projects.keys import create_key
from memories.vocabulary import Permission
from memoryhub.integrations.urls import ROUTES
from tests.support.hub import run_jobs

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
READING_POSTS = ("v3/memories/", "v3/memories/search/", "v1/feedback/")
MESSAGES = [{"role": "user", "content": "Do I keep bees?"}]
SECRET = "I keep Buckfast bees."


@pytest.fixture
def calls(hub):
    """Each method of each route, as a function of the key, aimed at the one memory of the hub's project."""
    observation = hub.observe(facts=[{"text": SECRET}])
    memory = observation["candidates"][0]["memory_id"]
    bodies = {
        "openai/v1/chat/completions": {"messages": MESSAGES, "user": "ada"},
        "openai/v1/responses": {"input": MESSAGES, "user": "ada"},
        "anthropic/v1/messages": {"messages": MESSAGES, "metadata": {"user_id": "ada"}},
        "v3/memories/add/": {"messages": MESSAGES, "user_id": "ada", "async_mode": True},
        "v3/memories/search/": {"query": "bees", "filters": {"user_id": "*"}},
        "v3/memories/": {"filters": {"memory_ids": [memory]}},
        "v1/memories/<uuid:id>/": {"text": "Changed."},
        "v1/batch/": {"memories": [{"memory_id": memory, "text": "Changed."}]},
        "v1/feedback/": {"memory_id": memory, "feedback": "NEGATIVE"},
    }

    def call(method, route, key):
        values = {"id": observation["id"] if "event" in route else memory, "kind": "user", "name": "ada", "model": "m"}
        path = re.sub(r"<\w+:(\w+)>", lambda match: values[match[1]], route)
        path += "?user_id=ada" if route == "v1/memories/" else ""
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return Client().generic(method, f"/{path}", json.dumps(bodies.get(route, {})), headers=headers)

    routes = [str(route.pattern) for route in ROUTES]
    served = [(method, route) for route in routes for method in METHODS if call(method, route, "").status_code != 405]
    assert {route for _, route in served} == set(routes)
    return lambda key: {(method, route): call(method, route, key) for method, route in served}


def refused(responses, status):
    return {call for call, response in responses.items() if response.status_code == status}


@pytest.mark.parametrize("key", ["", "mh_unknown"])
def test_no_route_answers_without_a_key(calls, key):
    responses = calls(key)
    assert refused(responses, 401) == set(responses)


def test_a_read_only_key_changes_nothing(calls, hub):
    responses = calls(create_key("orchard", [Permission.READ])[1])
    changing = {(method, route) for method, route in responses if method != "GET" and route not in READING_POSTS}
    assert refused(responses, 403) == changing
    assert [fact["text"] for fact in hub.facts()] == [SECRET]


def test_a_key_that_only_writes_neither_reads_nor_deletes(calls):
    responses = calls(create_key("orchard", [Permission.WRITE])[1])
    allowed = {route for _, route in responses.keys() - refused(responses, 403)}
    assert allowed == {"v1/ping/", "v3/memories/add/", "v1/memories/<uuid:id>/", "v1/batch/"}
    assert refused(responses, 403) >= {call for call in responses if call[0] == "DELETE"}


def test_another_projects_key_sees_and_changes_nothing(calls, hub, other_hub):
    before = hub.memories()
    responses = calls(other_hub.secret)
    run_jobs()
    by_id = {call for call in responses if re.search("uuid|batch|feedback", call[1])}
    assert refused(responses, 404) == by_id
    assert not [call for call, response in responses.items() if b"Buckfast" in response.content]
    assert not refused(responses, 400) | refused(responses, 500)
    assert hub.memories() == before


def test_every_route_counts_against_the_rate_limit(calls, hub, settings):
    settings.RATE_LIMIT = 0
    responses = calls(hub.secret)
    assert refused(responses, 429) == set(responses)


@pytest.mark.parametrize(
    "path",
    [
        "/openai/v1/chat/completions",
        "/openai/v1/responses",
        "/anthropic/v1/messages",
        "/v3/memories/add/",
        "/v3/memories/search/",
    ],
)
@pytest.mark.parametrize(
    ("body", "cause"),
    [(b"{", "not valid JSON"), (b"[]", "JSON object"), (b"[" * 5000, "nested"), (b" " * (2**22 + 1), " MiB")],
    ids=["broken", "list", "deep", "large"],
)
def test_a_bad_body_is_refused_with_its_cause(hub, path, body, cause):
    response = hub.client.post(path, body, "application/json")
    assert 400 <= response.status_code < 500
    assert cause in response.json()["detail"]
