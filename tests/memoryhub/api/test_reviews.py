import pytest

JAN, FEB, MAR, APR = (f"2025-{month:02}-10T12:00:00Z" for month in (1, 2, 3, 4))
OLD, NEW, BOTH = "I was born in 1974.", "I was born in 1977.", "I was born in 1974, but my papers say 1977."
ACTIONS = [{"action": name} for name in ("keep_existing", "changed", "corrected", "keep_both")]
ACTIONS.append({"action": "merge", "text": BOTH})


@pytest.fixture
def review(hub):
    hub.say(OLD, at=JAN)
    hub.say(NEW, at=MAR)
    [review] = hub.get("/reviews", subject="ada")["items"]
    return review


def resolve(hub, review, action):
    return hub.request("POST", f"/reviews/{review['id']}/resolve", {"action": action})


def recalled(hub, **options):
    return sorted(memory["text"] for memory in hub.recall("When was I born?", kinds=["semantic"], **options))


def state(hub):
    fields = ("id", "text", "status", "outdated", "confidence", "valid_from", "valid_until", "evidence")
    return [{field: memory[field] for field in fields} for memory in hub.memories()]


def test_while_a_review_is_open_recall_flags_each_side_and_names_the_other(hub, review):
    found = {memory["id"]: memory for memory in hub.recall("When was I born?", kinds=["semantic"])}

    assert (review["existing"]["text"], review["rival"]["text"]) == (OLD, NEW)
    assert found[review["existing"]["id"]]["status"] == "disputed"
    assert review["rival"]["id"] in str(found[review["existing"]["id"]]["disputed_by"])


@pytest.mark.parametrize(
    ("body", "now", "in_february"),
    list(zip(ACTIONS, ([OLD], [NEW], [NEW], [OLD, NEW], [BOTH]), ([OLD], [OLD], [NEW], [OLD], [BOTH]), strict=True)),
)
def test_each_action_has_its_effect_and_undo_takes_it_all_back(hub, review, body, now, in_february):
    before = state(hub)
    decided = hub.post(f"/reviews/{review['id']}/resolve", body)

    assert (decided["action"], hub.get("/reviews")["items"]) == (body["action"], [])
    assert (recalled(hub), recalled(hub, as_of=FEB)) == (now, in_february)
    assert hub.facts(status="disputed") == []

    assert hub.post(f"/reviews/{review['id']}/undo")["action"] is None
    assert state(hub) == before
    assert (recalled(hub), recalled(hub, as_of=FEB)) == ([OLD, NEW], [OLD])
    assert resolve(hub, review, "changed").status_code == 200
    assert recalled(hub) == [NEW]


def test_an_accepted_safety_fact_stays_one_until_that_is_undone(hub):
    path = f"/memories/{hub.state('I eat peanuts.', key='nuts', type='preference', at=JAN)['memory_id']}"
    hub.state("I am allergic to peanuts.", key="nuts", type="safety", at=FEB)
    [review] = hub.get("/reviews")["items"]

    resolve(hub, review, "changed")
    assert hub.get(path)["type"] == "safety"
    hub.post(f"/reviews/{review['id']}/undo")
    assert hub.get(path)["type"] == "preference"


def test_a_second_resolver_is_told_what_was_decided(hub, review):
    resolve(hub, review, "keep_both")
    second = resolve(hub, review, "changed")

    assert (second.status_code, second.json()["detail"]) == (409, "This review is already decided: keep_both")


@pytest.mark.parametrize("action", ["keep_existing", "keep_both", "changed"])
def test_the_rival_said_again_does_not_reopen_a_decided_review(hub, review, action):
    resolve(hub, review, action)
    before = recalled(hub)
    hub.say(NEW, at=APR)

    assert (hub.get("/reviews")["items"], recalled(hub)) == ([], before)


def test_news_of_a_real_change_gets_past_a_dismissed_rival(hub, relate):
    relate("Prague", "live in Warsaw", conflicts=1)
    relate("Prague", "moved to Warsaw", replaces=1)
    relate("live in Warsaw", "moved to Warsaw", same=1)
    hub.state("I live in Prague.", at=JAN)
    hub.state("I live in Warsaw.", at=FEB)
    resolve(hub, hub.get("/reviews")["items"][0], "keep_existing")

    assert hub.state("I moved to Warsaw.", at=APR)["decision"] == "supersession"


def test_an_accepted_rival_takes_its_other_disputes_along(hub, review):
    hub.state("I was born in 1993.", at=APR)
    third = [item for item in hub.get("/reviews")["items"] if item["id"] != review["id"]]
    resolve(hub, next(item for item in third if item["existing"]["text"] == OLD), "keep_both")
    resolve(hub, review, "corrected")

    [left] = hub.get("/reviews")["items"]
    assert {left["existing"]["text"], left["rival"]["text"]} == {NEW, "I was born in 1993."}
    hub.post(f"/reviews/{review['id']}/undo")
    assert len(hub.get("/reviews")["items"]) == 2


def test_undo_is_refused_while_open_and_once_the_fact_has_moved_on(hub, review):
    assert hub.request("POST", f"/reviews/{review['id']}/undo").status_code == 409
    resolve(hub, review, "corrected")
    hub.call("PATCH", f"/memories/{review['existing']['id']}", {"text": "I was born in 1990."})

    assert hub.request("POST", f"/reviews/{review['id']}/undo").status_code == 409
    assert recalled(hub) == ["I was born in 1990."]


def test_bad_requests_and_other_projects_change_nothing(hub, other_hub, review):
    for body in ({"action": "merge"}, {"action": "merge", "text": " "}, {"action": "changed", "text": "x"}, {}):
        assert hub.request("POST", f"/reviews/{review['id']}/resolve", body).status_code == 422
    assert resolve(other_hub, review, "changed").status_code == 404
    assert other_hub.request("POST", f"/reviews/{review['id']}/undo").status_code == 404

    assert other_hub.get("/reviews")["items"] == hub.get("/reviews", subject="bo")["items"] == []
    assert len(hub.get("/reviews")["items"]) == 1
