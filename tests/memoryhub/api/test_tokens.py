import base64
import json
from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from memories.models import SubjectToken
from memories.projects.keys import create_key, find_key, revoke_key
from memories.text.credentials.mask import mask_credentials
from memoryhub.embedded.folder import StartupError
from memoryhub.environment import read_environment
from tests.lifecycle.backup.test_backup import command
from tests.support.hub import Hub, run_jobs
from tests.support.maintenance import maintain
from tests.support.tokens import with_token
from tests.support.traces import places_holding

APP = "https://app.example.com"


def works(token):
    return {200: True, 401: False}[token.request("GET", "/subjects").status_code]


def key_with(hub, *permissions):
    return Hub(hub.project, create_key(hub.project.name, permissions)[1])


def test_an_end_user_lists_edits_forgets_and_exports_their_own_memories(hub):
    token = with_token(hub, "李 雷/ü")
    memory = token.state("I live in Graz.", subject="李 雷/ü")["memory_id"]

    token.call("PATCH", f"/memories/{memory}", {"text": "I live in Linz."})
    assert [item["text"] for item in token.get("/memories")["items"]] == ["I live in Linz."]
    assert token.post(f"/memories/{memory}/forget")["status"] == "forgotten"

    (exported,) = token.get("/export", subject="李 雷/ü")["inferred"]["memories"]
    assert exported["revisions"][-1]["actor"] == f"token:{token.id}"


def test_by_default_a_token_reads_for_an_hour_and_is_not_cached(hub):
    response = hub.request("POST", "/tokens", {"subjects": ["ada"]})
    made = response.json()

    assert response["Cache-Control"] == "no-store"
    assert timedelta(minutes=59) < datetime.fromisoformat(made["expires_at"]) - timezone.now() <= timedelta(hours=1)
    assert [(item["id"], item["permissions"]) for item in hub.get("/tokens")["items"]] == [(made["id"], ["read"])]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"subjects": []}, "subjects"),
        ({"subjects": "ada"}, "subjects"),
        ({"subjects": [" "]}, "subjects.0"),
        ({"subjects": list("abcdefghijklmnopq")}, "subjects"),
        ({"subjects": [chr(0x4E00 + number) * 255 for number in range(7)]}, "subjects"),
        ({"permissions": []}, "permissions"),
        ({"permissions": ["admin"]}, "permissions.0"),
        ({"permissions": ["read", "configure"]}, "permissions"),
        ({"expires_in": 0}, "expires_in"),
        ({"expires_in": True}, "expires_in"),
        ({"expires_in": 30 * 24 * 3600 + 1}, "expires_in"),
    ],
)
def test_a_bad_request_names_its_field_and_makes_no_token(hub, change, field):
    response = hub.request("POST", "/tokens", {"subjects": ["ada"]} | change)

    assert (response.status_code, response.json()["detail"].partition(":")[0]) == (422, field)
    assert not SubjectToken.objects.exists()


def test_a_key_makes_lists_and_revokes_only_tokens_within_its_own_permissions(hub):
    reader, writing = key_with(hub, "read"), with_token(hub, "ada", permissions=["read", "write"])

    refused = reader.request("POST", "/tokens", {"subjects": ["ada"], "permissions": ["read", "write"]})
    assert (refused.status_code, "'write'" in refused.text) == (403, True)
    assert reader.get("/tokens")["items"] == []
    assert reader.request("DELETE", f"/tokens/{writing.id}").status_code == 404
    assert works(writing)


def test_a_token_ends_with_its_revocation_its_time_or_its_key(hub):
    key = key_with(hub, "read", "write", "erase")
    revoked, left, expired, kept = (with_token(hub, name) for name in ("ada", "bob", "cy", "cy"))
    orphan = with_token(key, "ada")

    hub.call("DELETE", f"/tokens/{revoked.id}")
    left.call("DELETE", f"/tokens/{left.id}")
    SubjectToken.objects.filter(pk=expired.id).update(expires_at=timezone.now())
    revoke_key(find_key(key.secret))

    assert [works(token) for token in (revoked, left, expired, orphan, kept)] == [False] * 4 + [True]
    assert [item["id"] for item in hub.get("/tokens", subject="cy")["items"]] == [kept.id]
    assert hub.get("/tokens", subject="ada")["items"] == []
    maintain()
    assert {str(token.pk) for token in SubjectToken.objects.all()} == {kept.id, orphan.id}


def test_a_token_with_other_names_in_it_is_unknown(hub):
    secret = with_token(hub, "ada").secret
    ada, bob = (base64.urlsafe_b64encode(json.dumps([name]).encode()).decode().rstrip("=") for name in ("ada", "bob"))

    assert secret.endswith(ada)
    assert not works(Hub(hub.project, secret.removesuffix(ada) + bob))


def test_a_token_stays_in_its_project(hub, other_hub):
    hub.state("I live in Graz.")
    assert with_token(other_hub, "ada").get("/memories")["items"] == []


def test_neither_the_secret_nor_a_name_is_stored_and_a_pasted_token_is_masked(hub):
    token = with_token(hub, "wilhelmina")

    assert works(token)
    assert places_holding("wilhelmina") == places_holding(token.secret[-30:]) == set()
    assert mask_credentials(f"use {token.secret} here") == "use [secret] here"


def test_an_erasure_revokes_the_subjects_tokens_but_the_one_that_asked(hub):
    hub.say("I live in Graz.")
    hub.observe("choir", messages=[{"role": "user", "name": "ada", "content": "I sing alto."}])
    asking, second, shared, bobs = (with_token(hub, *names) for names in (["ada"], ["ada"], ["team", "ada"], ["bob"]))
    for option in ({"block": True}, {"received_at": "2024-01-01"}):
        assert asking.request("POST", "/erasures", {"subject": "ada"} | option).status_code == 403

    path = f"/erasures/{asking.post('/erasures', {'subject': 'ada'})['id']}"
    run_jobs()

    assert [works(token) for token in (asking, second, shared, bobs)] == [True, False, False, True]
    assert (asking.get(path)["status"], asking.get(path)["still_speaks_in"]) == ("done", [])
    assert hub.get(path)["still_speaks_in"] == ["choir"]


def test_a_restore_brings_back_no_revoked_token(hub, tmp_path):
    token = with_token(hub, "ada")
    command("backup", tmp_path)
    hub.call("DELETE", f"/tokens/{token.id}")

    command("restore", tmp_path, "--overwrite")

    assert (works(token), works(hub)) == (False, True)


def test_members_of_a_team_do_not_see_each_others_queries(hub):
    for subject in ("ada", "bob", "team"):
        hub.state("We deploy on Tuesdays.", subject=subject)
    asked = {
        query: hub.post("/recall", {"subject": subjects, "query": query})["recall_id"]
        for query, subjects in [("own", ["ada", "team"]), ("bobs", ["bob", "team"]), ("newcomers", ["cy", "team"])]
    }
    ada = with_token(hub, "ada", "team")

    assert [ada.request("GET", f"/recalls/{id}").status_code for id in asked.values()] == [200, 404, 404]
    assert [recall["id"] for recall in ada.get("/export", subject="team")["provided"]["recalls"]] == [asked["own"]]
    assert len(hub.get("/export", subject="team")["provided"]["recalls"]) == 3


def test_a_newcomer_can_give_feedback_on_their_first_recall(hub):
    token = with_token(hub, "ada")
    recall = token.post("/context", {"subject": "ada", "query": "What should I cook?"})["recall_id"]
    assert token.post(f"/recalls/{recall}/feedback", {"used": []})["used"] == []


def test_a_token_neither_takes_nor_detects_the_idempotency_key_of_another(hub):
    def store(caller, subject):
        body = {"subject": subject, "text": "The kiln cracked."}
        return caller.call("POST", "/observations", body, headers={"Idempotency-Key": "k" * 255})["id"]

    first = store(with_token(hub, "ada"), "ada")

    assert store(with_token(hub, "ada"), "ada") == first
    assert len({first, store(with_token(hub, "bob"), "bob"), store(hub, "cy")}) == 3


def test_one_tokens_flood_leaves_room_for_others_and_tokens_count_against_their_key(hub, settings):
    flooding, other = with_token(hub, "ada"), with_token(hub, "bob")
    settings.TOKEN_RATE_LIMIT, settings.RATE_LIMIT = 2, 8

    refused = [reply for _ in range(12) if (reply := flooding.request("GET", "/subjects")).status_code == 429]

    assert "2 requests a minute for this token" in refused[0].text
    assert works(other)
    settings.RATE_LIMIT = 0
    assert "for this key" in other.request("GET", "/subjects").text


@pytest.mark.parametrize(
    ("allowed", "origin", "path", "expected"),
    [
        ([], APP, "/api/v1/memories", None),
        ([APP], APP, "/api/v1/memories", APP),
        ([APP], APP, "/mcp", APP),
        ([APP], f"{APP}.example.org", "/api/v1/memories", None),
        ([APP], APP, "/", None),
        ([APP], APP, "/openai/v1/models", None),
    ],
)
def test_only_a_listed_origin_may_call_and_only_the_api(db, client, settings, allowed, origin, path, expected):
    settings.CORS_ALLOWED_ORIGINS = allowed
    preflight = client.options(path, headers={"Origin": origin, "Access-Control-Request-Method": "PATCH"})

    for response in (preflight, client.get(path, headers={"Origin": origin})):
        assert response.get("Access-Control-Allow-Origin") == expected
        assert "Access-Control-Allow-Credentials" not in response


@pytest.mark.parametrize("value", ["app.example.com", f"{APP}/", f"{APP}, *", "https://*.example.com"])
def test_an_origin_that_could_never_match_is_refused_at_the_start(monkeypatch, value):
    monkeypatch.setenv("MEMORYHUB_CORS_ORIGINS", value)
    with pytest.raises(StartupError, match="MEMORYHUB_CORS_ORIGINS must be"):
        read_environment()
