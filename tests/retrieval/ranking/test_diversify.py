"""Each matter once, and its current state first."""

import pytest

from tests.support.episodes import chat, texts

JAN, JUN = "2025-01-01T00:00:00Z", "2025-06-01T00:00:00Z"


def test_a_fact_and_its_episode_take_one_place(hub):
    hub.say("I keep bees.")
    assert len(hub.memories()) == 2
    assert [memory["kind"] for memory in hub.recall("Do I keep bees?")] == ["semantic"]


def test_an_episode_keeps_its_place_when_the_query_is_about_the_rest_of_it(hub):
    hub.say("I keep bees. The storm on Tuesday tore the roof off the village hall.")
    assert texts(hub.facts()) == ["I keep bees."]
    (found,) = hub.recall("What happened to the village hall?")
    assert "roof" in found["text"]


def test_when_a_fact_gives_way_to_one_episode_its_other_episodes_are_still_found(hub):
    hub.say("The bees are mine. I keep bees.", at=JAN)
    hub.say("I keep bees. The storm on Tuesday tore the roof off the village hall.", at=JUN)
    assert [len(fact["evidence"]) for fact in hub.facts() if fact["text"] == "I keep bees."] == [2]
    found = hub.recall("Did the storm that hit the village hall harm the bees?")
    assert [memory["kind"] for memory in found] == ["episodic"] * 2


def test_the_episode_of_a_refined_fact_follows_it(hub):
    hub.say("I own a dog.", at=JAN)
    hub.say("I own a dog, a beagle named Pickle.", at=JUN)
    found = hub.recall("Do I own a dog?")
    assert [(m["kind"], m["revision"], m["outdated"]) for m in found] == [
        ("semantic", 2, False),
        ("episodic", 1, False),
    ]
    assert found[1]["text"] == "I own a dog."


def test_an_outdated_episode_follows_its_successor_however_well_it_matches(hub):
    hub.say("I work at Fenwick Dairy.", at=JAN)
    hub.say("I now work at Osprey Print.", at=JUN)
    found = hub.recall("Do I work at Fenwick Dairy?")
    assert [("Osprey" in memory["text"], memory["outdated"]) for memory in found] == [(True, False), (False, True)]
    assert [(m["text"], m["outdated"]) for m in hub.recall("Where do I work?", as_of="2025-03-01T00:00:00Z")] == [
        ("I work at Fenwick Dairy.", False)
    ]


def test_a_disputed_fact_names_the_conflicting_memory(hub):
    first = hub.state("I was born in 1974.", at=JAN)["memory_id"]
    second = hub.state("I was born in 1977.", at=JUN)["memory_id"]
    found = {memory["id"]: memory for memory in hub.recall("When was I born?")}
    assert {memory["status"] for memory in found.values()} == {"disputed"}
    assert [(rival["id"], rival["text"]) for rival in found[first]["disputed_by"]] == [(second, "I was born in 1977.")]
    assert [rival["id"] for rival in found[second]["disputed_by"]] == [first]


def test_a_narrower_scope_shadows_a_wider_one_only_inside_it(hub):
    hub.state("Indent code with four spaces.", key="indent")
    hub.state("Tabs only.", key="indent", scope={"repository": "kernel"})
    query = "How many spaces do we indent code with?"
    assert texts(hub.recall(query, scope={"repository": "kernel"})) == ["Tabs only."]
    assert texts(hub.recall(query, scope={"repository": "shop"})) == ["Indent code with four spaces."]
    assert texts(hub.recall(query))[0] == "Indent code with four spaces."


def test_repeats_take_one_place_with_their_three_latest_pieces_of_evidence(hub):
    for day in range(1, 6):
        chat(hub, "The lift is broken again.", at=f"2025-01-0{day}T00:00:00Z")
    (found,) = hub.recall("Is the lift working?")
    assert [piece["observed_at"][8:10] for piece in found["evidence"]] == ["05", "04", "03"]


def test_a_line_said_many_times_does_not_crowd_out_the_rest(hub):
    chat(hub, *["The lift is broken again."] * 60)
    chat(hub, "An engineer will look at the elevator on Monday.")
    assert len(hub.recall("Is the lift broken again?", limit=2)) == 2


@pytest.mark.parametrize(
    "lines",
    [
        ("The locker at the gym is number 52.", "The locker at the gym is number 53."),
        ("The gym locker is locked.", "The gym locker is not locked."),
        ("At the gym I prefer rowing to cycling.", "At the gym I prefer cycling to rowing."),
        (("Mira", "I joined the gym."), ("Tom", "I joined the gym.")),
    ],
)
def test_a_different_number_negation_order_or_speaker_is_no_repeat(hub, lines):
    chat(hub, *lines)
    assert len(hub.recall("gym")) == 2
