"""Every route of the schema, with no key, another project's key and a key that lacks the permission."""

import json
from uuid import uuid4

import pytest

from memories.models import Family
from memories.projects.keys import create_key, revoke_key
from memories.vocabulary import Permission
from memoryhub.api.root import api
from tests.support.hub import Hub, run_jobs

ROUTES = [
    (method.upper(), path)
    for path, methods in api.get_openapi_schema(path_prefix="/")["paths"].items()
    for method in methods
]
MARKER = "quillwort"
# So that no webhook's name is looked up.
pytestmark = pytest.mark.usefixtures("names")


def needed_for(method, path):
    """A token needs what it is to have, and any key may list or revoke those that it could have made."""
    if path.startswith("/tokens") and method != "POST":
        return None
    if path.startswith(("/policy", "/webhooks")):
        return Permission.CONFIGURE
    if method == "DELETE" or path.startswith(("/erasures", "/export", "/speakers")):
        return Permission.ERASE
    reads = method == "GET" or path in ("/recall", "/context", "/tokens") or path.endswith("/feedback")
    return Permission.READ if reads else Permission.WRITE


def fill(hub):
    """One of each object, by the first step of the paths that take its id."""
    observation = hub.observe(facts=[{"text": f"I grow {MARKER}.", "key": "plant"}], observed_at="2024-01-01")
    memory = observation["candidates"][0]["memory_id"]
    hub.call("PATCH", f"/memories/{memory}", {"pinned": True})
    hub.state("I grow ferns.", key="plant")
    hub.say("My sister Ana lives in Porto.")
    return {
        "entities": hub.get("/entities", subject="ada")["items"][0]["id"],
        "observations": observation["id"],
        "memories": memory,
        "webhooks": hub.post("/webhooks", {"url": f"https://hooks.test/{MARKER}"})["id"],
        "reviews": hub.get("/reviews")["items"][0]["id"],
        "recalls": hub.post("/recall", {"subject": "ada", "query": MARKER})["recall_id"],
        "erasures": hub.post("/erasures", {"subject": "gone"})["id"],
        "tokens": hub.post("/tokens", {"subjects": ["ada"]})["id"],
    }


def send(hub, method, path, ids):
    bodies = {
        "/observations": {"subject": "ada", "text": "The kiln cracked."},
        "/observations/batch": {"observations": [{"subject": "ada", "text": "The kiln is mended."}]},
        "/recall": {"subject": "ada", "query": "What do I grow?"},
        "/context": {"subject": "ada", "query": "What do I grow?"},
        "/recalls/{id}/feedback": {"used": []},
        "/memories/{id}": {"text": "I grow moss."},
        "/memories/{id}/merge": {"into": ids["memories"]},
        "/reviews/{id}/resolve": {"action": "changed"},
        "/erasures": {"subject": "ada"},
        "/webhooks": {"url": "https://hooks.test/memory"},
        "/webhooks/{id}": {"paused": True},
        "/policy": {"instructions": "Be brief."},
        "/erasures/everywhere": {"identifier": "ada"},
        "/tokens": {"subjects": ["ada"]},
    }
    body = bodies.get(path) if method in ("POST", "PATCH") else None
    of_a_subject = ("/profile", "/export", "/erasures", "/attributes", "/entities")
    query = {"subject": "ada"} if method == "GET" and path in of_a_subject else {}
    query |= {"/speakers": {"name": "ada"}, "/export/everywhere": {"identifier": "ada"}}.get(path, {})
    return hub.request(method, path.format(id=ids.get(path.split("/")[1])), body, **query)


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_a_route_needs_a_live_key_with_its_permission(project, client, method, path):
    ids = {path.split("/")[1]: str(uuid4()) for _, path in ROUTES}
    revoked, secret = create_key(project.name)
    revoke_key(revoked)
    anonymous = Hub(project, "")
    anonymous.client = client

    for stranger in (anonymous, Hub(project, "mh_unknown"), Hub(project, secret)):
        assert send(stranger, method, path, ids).status_code == 401
    for permission in Permission:
        status = send(Hub(project, create_key(project.name, [permission])[1]), method, path, ids).status_code
        assert status in ((200, 202, 404) if needed_for(method, path) in (permission, None) else (403,))


def test_another_projects_key_sees_and_changes_nothing(hub, other_hub):
    ids = fill(hub)
    own = Family.objects.in_project(hub.project).order_by("pk")
    before = list(own.values())

    for method, path in ROUTES:
        response = send(other_hub, method, path, ids)
        assert response.status_code == 404 if "{id}" in path else response.status_code in (200, 202, 404), path
        assert MARKER not in response.getvalue().decode(), path
    run_jobs()

    assert list(own.values()) == before
    assert MARKER in json.dumps(hub.memories())
    for method, path in ROUTES:
        if method == "GET":
            assert send(hub, method, path, ids).status_code == 200, path
