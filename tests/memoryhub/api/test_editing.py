import pytest

from memories.errors import NotFound
from memories.history.manual.editing import revert_memory
from memories.models import Transition

JAN, FEB = "2025-01-10T12:00:00Z", "2025-02-10T12:00:00Z"


@pytest.fixture
def path(hub):
    hub.say("I keep bees.", at=JAN)
    return f"/memories/{hub.facts()[0]['id']}"


def test_an_edit_is_a_correcting_revision_with_actor_reason_and_evidence(hub, path):
    memory = hub.call("PATCH", path, {"text": "I keep wasps.", "reason": "misheard", "expected_revision": 1})

    assert (memory["revision"], memory["confidence"], memory["valid_from"]) == (2, 1, JAN)
    assert [evidence["quote"] for evidence in memory["evidence"]] == ["I keep wasps."]
    first, second = hub.get(f"{path}/revisions")["items"]
    assert (first["retracted"], second["decision"], second["reason"]) == (True, "revision", "misheard")
    assert second["actor"] != first["actor"]
    assert hub.memories(kind="episodic")[0]["outdated"]


def test_an_edit_of_a_stale_revision_is_refused_whole(hub, path):
    hub.call("PATCH", path, {"text": "I keep wasps."})

    assert (
        hub.request("PATCH", path, {"text": "I keep ants.", "pinned": True, "expected_revision": 1}).status_code == 409
    )
    assert (hub.get(path)["text"], hub.get(path)["pinned"]) == ("I keep wasps.", False)


def test_pinning_and_unchanged_text_make_no_revision(hub, path):
    for _ in range(2):
        memory = hub.call("PATCH", path, {"pinned": True, "text": "I keep bees."})

    assert (memory["pinned"], memory["revision"], memory["confidence"]) == (True, 1, 0.6)
    assert list(Transition.objects.values_list("action", flat=True)) == ["pinned"]


def test_a_credential_in_an_edit_is_masked(hub, path):
    secret = "sk-" + "a1B2" * 10
    hub.call("PATCH", path, {"text": f"My API key is {secret}", "reason": f"key {secret}"})

    assert secret not in str(hub.get(f"{path}/revisions"))


def test_bad_edits_and_other_projects_change_nothing(hub, other_hub, path):
    for body in ({}, {"text": " "}, {"text": "a\0"}, {"text": "a" * 8001}, {"pinned": "yes"}, {"subject": "bo"}):
        assert hub.request("PATCH", path, body).status_code == 422
    assert other_hub.request("PATCH", path, {"text": "I keep ants."}).status_code == 404

    assert hub.get(path)["revision"] == 1


def test_reverting_brings_back_the_text_with_its_evidence(hub, path):
    before = hub.get(path)
    hub.call("PATCH", path, {"text": "I keep wasps."})
    revert_memory(hub.family(before["id"]), 1, actor="op")

    after = hub.get(path)
    assert (after["revision"], after["text"], after["evidence"]) == (3, before["text"], before["evidence"])
    assert not hub.memories(kind="episodic")[0]["outdated"]
    with pytest.raises(NotFound):
        revert_memory(hub.family(before["id"]), 9, actor="op")


def test_a_merge_pools_evidence_and_later_repeats_follow_it(hub, path):
    other = hub.state("Our garden has 3 hives.", at=FEB)["memory_id"]
    for _ in range(2):
        kept = hub.post(f"/memories/{other}/merge", {"into": hub.get(path)["id"]})

    assert (kept["text"], len(kept["evidence"]), kept["confidence"]) == ("I keep bees.", 2, 0.84)
    assert hub.get(f"/memories/{other}")["status"] == "merged"
    assert hub.state("Our garden has 3 hives.")["memory_id"] == kept["id"]
    assert hub.request("POST", f"{path}/merge", {"into": other}).status_code == 409
    assert hub.request("PATCH", f"/memories/{other}", {"pinned": True}).status_code == 409


def test_a_merge_gives_a_safety_fact_no_lifetime(hub):
    passing = hub.state("I avoid nuts.", key="a", type="state")["memory_id"]
    safety = hub.state("I am allergic to nuts.", key="b", type="safety")["memory_id"]

    kept = hub.post(f"/memories/{safety}/merge", {"into": passing})
    assert (kept["type"], kept["valid_until"]) == ("safety", None)


def test_a_merge_stays_within_one_subject_kind_and_scope(hub, other_hub, path):
    refused = {
        hub.get(path)["id"]: 422,
        hub.memories(kind="episodic")[0]["id"]: 422,
        hub.state("I keep bees.", subject="bo")["memory_id"]: 422,
        hub.state("I keep bees.", scope={"agent": "farm"})["memory_id"]: 422,
        other_hub.state("I keep bees.")["memory_id"]: 404,
    }

    assert {into: hub.request("POST", f"{path}/merge", {"into": into}).status_code for into in refused} == refused


def test_the_profile_holds_what_is_true_now_by_type(hub, other_hub):
    hub.state("The theme is dark.", key="theme", type="preference", at=JAN)
    hub.state("The theme is light.", key="theme", type="preference", at=FEB)
    hub.state("Peanuts are dangerous.", key="food", type="safety")
    hub.state("The office is shut.", key="over", at=JAN, valid_until=FEB)
    hub.state("The lease is renewed.", key="future", valid_from="2099-01-01T00:00:00Z")
    hub.post(f"/memories/{hub.state('Bees live here.', key='forgotten')['memory_id']}/forget")

    profile = {type_: [fact["text"] for fact in facts] for type_, facts in hub.get("/profile", subject="ada").items()}
    assert profile == {"preference": ["The theme is light."], "safety": ["Peanuts are dangerous."]}
    assert other_hub.get("/profile", subject="ada") == {}
    assert hub.request("GET", "/profile", subject="ada", kind="episodic").status_code == 422
