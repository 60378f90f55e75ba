"""A fact copies words from around it: the question that it answers, its value, and the name in front of its line."""

import json
from io import BytesIO

import pytest

from lifecycle.export.load import load_export
from lifecycle.privacy.group_chat import labelled_lines
from tests.lifecycle.privacy.test_erasure import erase
from tests.support.chat import assistant, fact_with, finds, holds, user
from tests.support.hub import run_jobs
from tests.support.story import export, memory
from tests.support.traces import assert_sound, places_holding

MARKER = "Zorblax"
QUESTION = f"Which instrument do you play at {MARKER} Hall?"


@pytest.fixture
def answers(llm, relate):
    finds(llm, {"The viola.": {"answer": True, "value": "viola"}})


@pytest.mark.parametrize("session", ["chat", None])
@pytest.mark.parametrize("deleted", ["observation", "episode"])
def test_deleting_a_question_deletes_its_copy_and_keeps_the_answer(hub, answers, deleted, session):
    asked = hub.observe(messages=[assistant(QUESTION)], session=session)
    hub.say("The viola.", session=session)
    assert hub.recall("viola", kinds=["semantic"])[0]["question"] == QUESTION

    episode = memory(hub, MARKER, kind="episodic")
    hub.call("DELETE", f"/memories/{episode['id']}" if deleted == "episode" else f"/observations/{asked['id']}")
    run_jobs()
    assert [(fact["text"], fact["question"]) for fact in hub.recall("viola", kinds=["semantic"])] == [
        ("The viola.", None)
    ]
    assert places_holding(MARKER) == set()
    assert_sound()


def test_an_answer_keeps_its_question_when_the_same_words_are_deleted_elsewhere(hub, answers):
    unanswered = hub.observe(messages=[assistant(QUESTION)], session="first")
    hub.observe(messages=[assistant(QUESTION), user("The viola.")], session="second")
    hub.call("DELETE", f"/observations/{unanswered['id']}")
    assert fact_with(hub, "viola")["question"] == QUESTION


def test_erasing_a_speaker_deletes_their_question_from_another_speakers_answer(hub):
    hub.observe(messages=[user(f"Marco, where do you live now, still near {MARKER}?", "Ilse")], session="chat")
    hub.observe(messages=[user("No, Genoa now.", "Marco")], session="chat")
    assert MARKER in fact_with(hub, "Genoa")["question"]

    erase(hub, speaker="Ilse")
    assert (places_holding(MARKER), fact_with(hub, "Genoa")["question"]) == (set(), None)


def test_a_question_and_a_value_survive_an_export(hub, other_hub, answers):
    hub.observe(messages=[assistant(QUESTION), user("The viola.")])
    load_export(other_hub.project, BytesIO(export(hub)))
    assert [(fact["question"], fact["value"]) for fact in other_hub.facts()] == [(QUESTION, "viola")]


def test_a_fact_that_is_reworded_after_a_deletion_loses_its_deleted_value(hub, llm, relate):
    named = f"I have a cat called {MARKER}."
    finds(llm, {named: {"value": MARKER}, "I own a cat.": {}})
    relate(named, "I own a cat.", same=1)
    first = hub.say(named)
    hub.say("I own a cat.")

    hub.call("DELETE", f"/observations/{first['id']}")
    assert holds(hub, "I own a cat.")
    assert places_holding(MARKER) == set()


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("Ilse: hi\nMarco: yo\nIlse: bye", ["Ilse: hi", "Ilse: bye"]),
        ("Marco: yo. Ilse: hi. All well? Marco: yes", ["Ilse: hi. All well?"]),
        ("[09:12] Ilse: hi", ["[09:12] Ilse: hi"]),
        ("Ilse (9:12 PM):\nhi\nMarco: yo", ["Ilse (9:12 PM):\nhi"]),
        ("Ilse：你好。Marco：早", ["Ilse：你好。"]),
        ("Ilse:        \nMarco: yo", ["Ilse:"]),
        ("Ilse:        Marco: yo", ["Ilse:"]),
        ("Ilsebet: hi\nMarco: ask Ilse: she knows", []),
    ],
)
def test_a_speakers_lines_are_found_by_their_label(text, lines):
    assert [line.of(text) for line in labelled_lines("Ilse", text)] == lines


@pytest.fixture
def group(hub, llm, relate):
    finds(llm, {f"I live in {MARKER}.": {"speaker": "Ilse"}, "I keep bees.": {"speaker": "Marco"}})
    hub.say(f"Marco: I keep bees.\nIlse: I live in {MARKER}.\nIlse: Who else likes Quillon?", session="chat")


def test_a_speaker_who_is_named_within_a_message_is_found_and_exported_alone(hub, other_hub, group):
    assert hub.get("/speakers", name="Ilse")["items"] == [{"subject": "ada", "speaker": "Ilse", "memories": 1}]

    exported = hub.request("GET", "/export", subject="ada", speaker="Ilse").getvalue()
    (fact,) = json.loads(exported)["inferred"]["memories"]
    assert [row["quote"] for row in fact["revisions"][0]["evidence"]] == [f"I live in {MARKER}."]
    assert (b"Quillon" in exported, b"bees" in exported, b"Marco" in exported) == (True, False, False)
    load_export(other_hub.project, BytesIO(exported))
    assert holds(other_hub, MARKER)


def test_erasing_such_a_speaker_takes_all_their_lines_and_no_other(hub, group):
    assert erase(hub, speaker="Ilse", block=True)["status"] == "done"
    assert places_holding(MARKER) | places_holding("Quillon") | places_holding("Ilse") == set()
    assert_sound()

    hub.say(f"Ilse: I live in {MARKER}.")
    assert holds(hub, "bees")
