"""Every route, with a subject token. The routes are found by walking them, and one with no case here must refuse it."""

import re
from uuid import uuid4

import pytest
from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
from django.db import transaction
from django.test import Client
from django.urls import get_resolver

from memoryhub.api.root import api
from memoryhub.api.token_rules import RULES
from tests.lifecycle.privacy.test_schema import rows_of
from tests.support.hub import run_jobs
from tests.support.tokens import ALL, with_token

OPERATIONS = {
    f"{method.upper()} {path}": operation
    for path, methods in api.get_openapi_schema(path_prefix="/")["paths"].items()
    for method, operation in methods.items()
}
THEIR_WORDS = re.compile("quillwort|bartholomew", re.IGNORECASE)


def fill(hub, subject, plant):
    """One of each object, by the first step of the paths that take its id."""
    observation = hub.observe(subject, facts=[{"text": f"I grow {plant}.", "key": "plant"}], observed_at="2024-01-01")
    memory = observation["candidates"][0]["memory_id"]
    hub.call("PATCH", f"/memories/{memory}", {"pinned": True})
    hub.state(f"I grow no {plant} but ferns.", key="plant", subject=subject)
    hub.say(f"My sister Ana is allergic to {plant}.", subject=subject)
    token = with_token(hub, subject)
    return token, {
        "subject": subject,
        "observations": observation["id"],
        "memories": memory,
        "spare": hub.state("42", key="shoe_size", subject=subject)["memory_id"],
        "entities": hub.get("/entities", subject=subject)["items"][0]["id"],
        "reviews": hub.get("/reviews", subject=subject)["items"][0]["id"],
        "recalls": hub.post("/recall", {"subject": subject, "query": plant})["recall_id"],
        "erasures": token.post("/erasures", {"subject": subject, "speaker": "nobody"})["id"],
        "tokens": token.id,
    }


def cases(ids):
    """For each route that takes a token: the body and the query string of a request about these objects."""
    named = {"subject": ids["subject"]}
    bodies = {
        "POST /observations": named | {"text": "The kiln cracked."},
        "POST /observations/batch": {"observations": [{"subject": "ada", "text": "Hot."}, named | {"text": "Cold."}]},
        "POST /recall": named | {"query": "What do I grow?"},
        "POST /context": named | {"query": "What do I grow?"},
        "POST /recalls/{id}/feedback": {"used": []},
        "PATCH /memories/{id}": {"text": "I grow moss."},
        "POST /memories/{id}/merge": {"into": ids["spare"]},
        "POST /reviews/{id}/resolve": {"action": "changed"},
        "POST /erasures": named,
    }
    lists = ("memories", "profile", "attributes", "entities", "reviews", "export", "erasures")
    bare = [
        *(f"GET /{name}/{{id}}" for name in ("observations", "recalls", "memories", "entities", "erasures")),
        *(f"DELETE /{name}/{{id}}" for name in ("observations", "memories", "tokens")),
        *("POST /memories/{id}/forget", "POST /memories/{id}/restore", "POST /reviews/{id}/undo"),
        *("GET /memories/{id}/revisions", "GET /subjects", "POST /memories/{id}/unmerge"),
    ]
    return (
        {route: (body, {}) for route, body in bodies.items()}
        | {f"GET /{name}": (None, named) for name in lists}
        | dict.fromkeys(bare, (None, {}))
    )


def send(caller, route, ids):
    method, path = route.split()
    body, query = cases(ids).get(route, (None, {}))
    return caller.request(method, path.format(id=ids.get(path.split("/")[1], uuid4())), body, **query)


@pytest.fixture
def people(hub):
    """A token for ada, with her objects and somebody else's."""
    (token, own), (_, theirs) = fill(hub, "ada", "celery"), fill(hub, "bartholomew", "quillwort")
    assert set(cases(own)) == set(RULES) == {route for route in OPERATIONS if OPERATIONS[route]["x-subject-token"]}
    return token, own, theirs


def test_a_route_with_no_rule_refuses_a_token(hub):
    token = with_token(hub, "ada")
    closed = OPERATIONS.keys() - RULES.keys()
    assert {"POST /tokens", "GET /status", "GET /speakers", "PATCH /policy"} <= closed

    for route in closed:
        response = send(token, route, {"subject": "ada", "spare": None})
        assert (response.status_code, "takes an API key" in response.text) == (403, True), route


def test_a_token_does_on_its_own_subject_what_its_permissions_allow(hub, people):
    token, own, _ = people

    for route in RULES:
        needed = OPERATIONS[route]["x-permission"]
        with transaction.atomic():
            if needed:
                lacking = with_token(hub, "ada", permissions=[each for each in ALL if each != needed])
                assert send(lacking, route, own).status_code == 403, route
            if route.endswith("/undo"):
                send(token, "POST /reviews/{id}/resolve", own)
            response = send(token, route, own)
            content = response.getvalue().decode()
            assert response.status_code in (200, 202), (route, content)
            assert not THEIR_WORDS.search(content), route
            transaction.set_rollback(True)


def test_a_token_sees_and_changes_nothing_of_another_subject(hub, people):
    token, own, theirs = people
    before = rows_of(hub.subject("bartholomew"))
    missing = {name: value if name == "subject" else str(uuid4()) for name, value in theirs.items()}

    for route in RULES.keys() - {"GET /subjects"}:
        response = send(token, route, theirs)
        assert response.status_code == (404 if "{id}" in route else 403), route
        assert response.content == send(token, route, missing).content, route
    for route, mixed in [
        ("POST /memories/{id}/merge", own | {"spare": theirs["spare"]}),
        ("POST /memories/{id}/merge", theirs | {"spare": own["spare"]}),
    ]:
        assert send(token, route, mixed).status_code == 404
    for path in ("/recall", "/context"):
        assert token.request("POST", path, {"subject": ["ada", "bartholomew"], "query": "grow"}).status_code == 403
    run_jobs()

    assert rows_of(hub.subject("bartholomew")) == before
    assert len(hub.get("/tokens", subject="bartholomew")["items"]) == 1


def test_a_list_that_names_no_subject_holds_only_the_tokens_own(hub, people):
    token, _, _ = people
    listed = {}

    for route in RULES:
        method, path = route.split()
        if method == "GET" and "{id}" not in path:
            response = token.request("GET", path)
            assert not THEIR_WORDS.search(response.getvalue().decode()), route
            if response.status_code == 200:
                listed[path] = response.json()["items"]

    assert {"/memories", "/reviews", "/subjects"} <= listed.keys()
    assert listed["/memories"] == hub.memories("ada")
    for path, items in listed.items():
        assert 0 < len(items) < len(hub.get(path)["items"]), path


def test_outside_the_api_a_token_gets_no_further_than_a_stranger(hub):
    token, opened = with_token(hub, "ada"), set()
    values = {"uuid": str(uuid4()), "int": "1"}
    views = extract_views_from_urlpatterns(get_resolver().url_patterns)
    walked = {f"/api/v1{route.split()[1]}".replace("{id}", "<uuidstr:id>") for route in OPERATIONS}
    patterns = {simplify_regex(pattern) for _, pattern, *_ in views} - walked
    assert {"/v3/memories/search/", "/openai/v1/chat/completions", "/metrics"} <= patterns

    for pattern in patterns - {"/mcp"}:
        path = re.sub(r"<(?:(\w+):)?\w+>", lambda match: values.get(match[1], "ada"), pattern)
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE"):
            stranger, holder = (
                client.generic(method, path, "{}", "application/json").status_code
                for client in (Client(), token.client)
            )
            if holder not in (stranger, 403):
                opened.add(pattern)

    assert opened == set()
