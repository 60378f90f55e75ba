"""A decision takes full effect, and one that rests on a stale reading is refused."""

import pytest

from memories.extraction.findings import Statement
from memories.history.manual import editing, labelling
from memories.history.manual.editing import revert_memory
from memories.models import Review
from memories.text.spans import Span
from memories.vocabulary import FactType
from tests.memories.knowledge.test_entities import entities
from tests.support.chat import FEB, JAN, JUL, MAR, MAY, block
from tests.support.deciding import decide, edit, profile

PORTO, LYON = "I live in Porto.", "I live in Lyon."


@pytest.fixture
def pair(tell):
    return tell(PORTO, at=MAR), tell(LYON, against=[PORTO], at=JUL)


def recalled(hub, **options):
    return [fact["text"] for fact in hub.recall("Where do I live?", kinds=["semantic"], **options)]


def test_a_combined_text_holds_after_an_undone_change(hub, pair):
    hub.post(f"{decide(hub, 'changed')}/undo")
    decide(hub, "merge", text="I live in both.")
    assert profile(hub) == recalled(hub) == recalled(hub, as_of=MAY) == ["I live in both."]


def test_an_edit_holds_after_an_undone_change(hub, pair):
    hub.post(f"{decide(hub, 'changed')}/undo")
    decide(hub, "keep_existing")
    edit(hub, pair[0], text="I live in Faro.")
    assert profile(hub) == recalled(hub) == ["I live in Faro."]
    revisions = hub.get(f"/memories/{pair[0]}/revisions")["items"]
    assert [revision["retracted"] for revision in revisions] == [True, True, True, False]


@pytest.mark.parametrize("said_before_too", [False, True])
def test_a_change_that_arrived_late_enters_the_history_until_it_is_undone(hub, tell, said_before_too):
    for day in [JAN] * said_before_too + [JUL]:
        fact = tell(PORTO, at=day)
    tell(LYON, against=[PORTO], at=MAR)
    before = hub.get(f"/memories/{fact}")

    review = decide(hub, "changed")
    assert (profile(hub), recalled(hub), recalled(hub, as_of=MAY)) == ([PORTO], [PORTO], [LYON])
    assert recalled(hub, as_of=FEB) == [PORTO] * said_before_too

    hub.post(f"{review}/undo")
    after = hub.get(f"/memories/{fact}")
    assert [after[name] for name in ("text", "valid_from", "evidence")] == [
        PORTO,
        before["valid_from"],
        before["evidence"],
    ]
    decide(hub, "merge", text="I live in Ur.")
    assert recalled(hub) == recalled(hub, as_of=JUL) == ["I live in Ur."]
    assert LYON not in recalled(hub, as_of=MAY)


def test_a_value_that_is_stated_with_an_earlier_start_enters_the_history(hub):
    hub.state(PORTO, key="home", type="safety", at=JUL)
    hub.state(LYON, key="home", type="safety", valid_from=JAN)
    decide(hub, "changed")
    assert (recalled(hub), recalled(hub, as_of=MAY)) == ([PORTO], [LYON])


@pytest.mark.parametrize("body", [{"action": "changed"}, {"action": "corrected"}, {"action": "merge", "text": "Both."}])
def test_the_winner_keeps_its_pin_and_gives_it_back_on_undo(hub, pair, body):
    edit(hub, pair[1], pinned=True)
    review = decide(hub, **body)
    assert hub.get(f"/memories/{pair[0]}")["pinned"]
    hub.post(f"{review}/undo")
    assert [hub.get(f"/memories/{pk}")["pinned"] for pk in pair] == [False, True]


def test_a_combined_text_lasts_as_long_as_either_fact(hub):
    hub.state(PORTO, key="home", type="safety", at=JAN, valid_until="2099-01-01T00:00:00Z")
    hub.state(LYON, key="home", type="safety", at=FEB)
    decide(hub, "merge", text="I live in both.")
    assert hub.facts(status="active")[0]["valid_until"] is None


def test_a_decision_of_the_earlier_release_can_be_undone(hub, pair):
    review = decide(hub, "merge", text="I live in both.")
    Review.objects.update(effects={"added_revision": 2, "replaced_revision": 1, "old_type": "profile"})
    hub.post(f"{review}/undo")
    assert [(fact["text"], fact["confidence"]) for fact in hub.facts()] == [(PORTO, 0.6), (LYON, 0.6)]


def test_restoring_a_rejected_fact_opens_its_review_again(hub, pair):
    decide(hub, "keep_existing")
    hub.post(f"/memories/{pair[1]}/restore")
    assert [fact["status"] for fact in hub.facts()] == ["disputed", "disputed"]
    decide(hub, "corrected")
    assert profile(hub) == [LYON]


def test_restoring_a_fact_that_was_contradicted_meanwhile_opens_a_review(hub, tell):
    hub.post(f"/memories/{(porto := tell(PORTO, at=MAR))}/forget")
    tell(LYON, against=[PORTO], at=JUL)
    tell("I keep bees.")
    hub.post(f"/memories/{porto}/restore")
    (review,) = hub.get("/reviews")["items"]
    assert (review["existing"]["text"], review["rival"]["text"]) == (PORTO, LYON)


@pytest.mark.parametrize(("side", "name"), [(0, "expected_existing_revision"), (1, "expected_rival_revision")])
def test_a_review_of_a_fact_that_was_edited_since_is_refused(hub, pair, side, name):
    edit(hub, pair[side], text="I live in Faro.")
    refused = hub.request("POST", f"/reviews/{Review.objects.get().pk}/resolve", {"action": "corrected", name: 1})
    assert (refused.status_code, refused.json()["detail"]) == (409, f"{name}: the memory is now at revision 2")
    decide(hub, "corrected", **{name: 2})


def test_an_edit_that_is_sent_twice_succeeds_twice_and_adds_one_revision(hub, pair):
    assert [edit(hub, pair[0], text="I live in Faro.", expected_revision=1)["revision"] for _ in range(2)] == [2, 2]


@pytest.mark.parametrize(
    "when", [{"at": JAN, "valid_until": FEB}, {"valid_until": "2099-01-01"}, {"valid_from": "2099-01-01"}]
)
def test_a_fact_that_holds_is_not_merged_into_one_that_holds_for_less(hub, when):
    brief = hub.state("I avoid nuts.", key="a", type="preference", **when)["memory_id"]
    allergy = hub.state("I am allergic to nuts.", key="b", type="safety")["memory_id"]
    assert hub.request("POST", f"/memories/{allergy}/merge", {"into": brief}).status_code == 409
    hub.post(f"/memories/{brief}/merge", {"into": allergy})
    assert profile(hub) == ["I am allergic to nuts."]


def test_a_merge_can_be_undone(hub, other_hub, tell):
    kept, allergy = tell("I keep bees.", at=JAN), hub.state("No nuts.", key="food", type="safety")["memory_id"]
    edit(hub, allergy, pinned=True)

    def state():
        return [fact | {"updated_at": None} for fact in hub.facts()]

    before = state()
    assert hub.request("POST", f"/memories/{allergy}/merge", {"into": kept, "expected_revision": 2}).status_code == 409
    merged = hub.post(f"/memories/{allergy}/merge", {"into": kept})
    assert (merged["type"], merged["pinned"], merged["key"]) == ("safety", True, "food")
    assert other_hub.request("POST", f"/memories/{allergy}/unmerge").status_code == 404
    for _ in range(2):
        assert hub.post(f"/memories/{allergy}/unmerge")["status"] == "active"
    assert (state(), hub.get("/reviews")["items"]) == (before, [])


def test_what_a_review_merged_is_undone_only_as_a_review(hub, pair):
    decide(hub, "changed")
    assert hub.request("POST", f"/memories/{pair[1]}/unmerge").status_code == 409


def test_a_liking_that_is_edited_into_an_allergy_becomes_a_safety_fact(hub):
    fact = hub.state("I like peanuts.", type="preference")["memory_id"]
    edited = edit(hub, fact, text="I am allergic to peanuts.")
    assert (edited["type"], edited["topic"]) == ("safety", "allergy")
    assert "allergic to peanuts" in block(hub, "How do I tune a violin?")


@pytest.mark.parametrize("last", ["I like jazz.", "I really like jazz."])
def test_the_later_of_two_edits_that_race_gives_the_labels_with_its_text(hub, monkeypatch, last):
    fact = hub.state("I like jazz.")["memory_id"]
    first_topic, read = hub.get(f"/memories/{fact}")["topic"], editing.read_rewording

    def overtaken(*arguments):
        reading = read(*arguments)
        monkeypatch.undo()
        assert edit(hub, fact, text="I work at Quillon Mills.")["topic"] == "employer"
        return reading

    monkeypatch.setattr(editing, "read_rewording", overtaken)
    edited = edit(hub, fact, text=last)
    assert (edited["text"], edited["topic"]) == (last, first_topic)


@pytest.mark.parametrize(
    ("held", "old_reading", "new_reading", "expected"),
    [
        ("preference like", "preference like", "profile employer", "profile employer"),
        ("rule tooling", "preference like", "preference like", "rule tooling"),
        ("shoes size", "preference like", "profile employer", "shoes size"),
        ("shoes size", "preference like", "safety allergy", "safety size"),
        ("safety allergy", "safety allergy", "preference like", "safety like"),
        ("profile home", "profile home", "plan goal", "profile goal"),
    ],
)
def test_which_labels_follow_an_edit(hub, monkeypatch, held, old_reading, new_reading, expected):
    def read(text):
        type_, topic = {"Old.": old_reading, "New.": new_reading}[text].split()
        return Statement(turn=0, span=Span(0, len(text)), text=text, type=FactType(type_), topic=topic)

    fact = hub.state("Old.")["memory_id"]
    edit(hub, fact, **dict(zip(("type", "topic"), held.split(), strict=True)))
    monkeypatch.setattr(labelling, "label_stated_fact", read)
    edited = edit(hub, fact, text="New.")
    assert [edited["type"], edited["topic"]] == expected.split()


def test_a_facts_type_and_topic_can_be_changed(hub, tell):
    fact = tell("I cannot have sesame.", type="preference", topic="dislike")
    changed = edit(hub, fact, type="safety", topic="allergy", expected_revision=1)
    assert (changed["type"], changed["topic"], changed["revision"]) == ("safety", "allergy", 1)
    assert "sesame" in block(hub, "How do I tune a violin?")
    assert edit(hub, fact, type="state")["valid_until"] is not None
    assert edit(hub, fact, text="I am allergic to peanuts.", type="rule")["type"] == "rule"

    episode = hub.memories(kind="episodic")[0]["id"]
    for pk, body in ((episode, {"type": "safety"}), (fact, {"type": " "}), (fact, {"topic": "a" * 256})):
        assert hub.request("PATCH", f"/memories/{pk}", body).status_code == 422


def test_an_edit_of_an_employer_replaces_the_organisation_until_it_is_reverted(hub):
    hub.say("I work at Alder Mills.")
    (fact,), before = hub.facts(), entities(hub)
    edit(hub, fact["id"], text="I work at Birch Labs.")
    assert {name: one["kind"] for name, one in entities(hub).items()} == {"Birch Labs": "organisation"}
    revert_memory(hub.family(fact["id"]), 1, actor="user:olive")
    assert entities(hub) == before


def test_an_edited_fact_is_about_whomever_it_now_names(hub):
    hub.say("My son Leo plays chess.", session="a")
    hub.say("My sister Ana is allergic to penicillin.", session="b")
    (fact,), known = hub.facts(type="safety"), entities(hub)

    assert edit(hub, fact["id"], text="I am allergic to penicillin.")["about"] is None
    assert list(entities(hub)) == ["Leo"]
    assert edit(hub, fact["id"], text="My son is allergic to penicillin.")["about"]["id"] == known["Leo"]["id"]
    revert_memory(hub.family(fact["id"]), 1, actor="user:olive")
    assert (hub.facts(type="safety")[0]["about"], entities(hub)) == (fact["about"], known)
