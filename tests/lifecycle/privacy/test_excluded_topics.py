from io import StringIO

import pytest
from django.core.management import call_command

from memories.extraction.findings import Reason
from memories.summaries.working_memory import working_memory
from retrieval.models import LoggedRecall
from tests.memories.summaries.test_summaries import PLACES, turns
from tests.support.chat import active, assistant, finds, user
from tests.support.hub import run_jobs
from tests.support.topics import HEALTH, POLITICS, configure
from tests.support.traces import assert_sound, places_holding

SAID = "I have type 2 diabetes."


@pytest.fixture(autouse=True)
def exclusions(hub, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    configure(hub, excluded_topics=[HEALTH, POLITICS])


@pytest.mark.parametrize(
    ("sent", "word"),
    [
        ({"messages": [user(SAID)]}, "diabetes"),
        ({"messages": [user("我有糖尿病，每天要打胰岛素")]}, "糖尿病"),
        (
            {"messages": [user("find me a thai place near the station for friday, im allergic to cashews btw")]},
            "cashews",
        ),
        ({"messages": [user("who should i vote for, the socialists or the liberals?")]}, "socialists"),
        ({"messages": [{"role": "tool", "content": "The patient was diagnosed with diabetes."}]}, "diabetes"),
        ({"messages": [user("been on 50mg sertraline since may")]}, "sertraline"),
        ({"text": "The ferry leaves at nine. " * 100 + SAID}, "diabetes"),
        ({"event": {"form": "intake", "note": SAID}}, "diabetes"),
        ({"facts": [{"text": SAID, "key": "diabetes", "type": "safety"}]}, "diabetes"),
    ],
)
def test_no_form_of_input_leaves_the_words_anywhere(hub, sent, word):
    observation = hub.observe(**sent)

    assert places_holding(word) == set()
    assert observation["status"] == "done" and Reason.EXCLUDED in [one["reason"] for one in observation["candidates"]]
    assert_sound()


def test_the_rest_is_kept_and_the_reply_goes_even_where_it_comes_later(hub):
    hub.observe(session="chat", messages=[user(f"I live in Graz. {SAID} The ferry was late.")])
    hub.observe(session="chat", messages=[assistant("Then skip the Zorblax cake."), user("I keep bees.")])
    hub.observe(session="chat", messages=list(turns(PLACES)))

    assert active(hub)[:2] == ["I keep bees.", "I live in Graz."]
    assert "The ferry was late." in str(hub.memories(kind="episodic")) and hub.memories(kind="summary")
    assert places_holding("diabetes") == places_holding("Zorblax") == set()


def test_neither_working_memory_nor_the_recall_log_shows_it(hub):
    hub.send(session="chat", messages=[user(SAID)])
    assert working_memory(hub.subject(), "chat", 10) == []
    run_jobs()

    hub.recall(f"{SAID} What can I cook?")
    hub.recall("When does the ferry leave?")
    assert [row.request is None for row in LoggedRecall.objects.order_by("created_at")] == [True, False]
    assert places_holding("diabetes") == set()


def test_resent_history_does_not_bring_it_back(hub):
    chat = [user(SAID), assistant("Noted."), user("I keep bees.")]
    hub.observe(session="chat", messages=chat[:2])
    hub.send(session="chat", messages=chat)
    assert places_holding("diabetes") == set()


def test_a_built_in_topic_is_excluded_by_its_name(hub):
    configure(hub, excluded_topics=[{"name": "employer"}])
    hub.say("I work at Zorblax.", "I live in Graz.")
    assert places_holding("Zorblax") == set() and active(hub) == ["I live in Graz."]


def test_the_llm_is_not_shown_it_and_what_only_the_llm_recognises_is_deleted(hub, llm):
    finds(llm, {"The Zorblax thing is back": {"topic": "health"}})
    hub.observe(
        messages=[user(SAID), user("The Zorblax thing is back. The ferry was late."), assistant("Oh, Quillon.")]
    )

    assert "diabetes" not in str([asked.data for asked in llm.requests])
    assert places_holding("Zorblax") == places_holding("Quillon") == set()
    assert len(llm.asked("Facts")) == 1 and "The ferry was late." in str(hub.memories())
    assert_sound()


def test_a_new_exclusion_reaches_what_is_stored_only_through_reprocess(hub):
    configure(hub, excluded_topics=[])
    hub.say(SAID, "I live in Graz.")
    configure(hub, excluded_topics=[HEALTH])
    run_jobs()
    assert SAID in active(hub)

    call_command("reprocess", "--project", hub.project.name, stdout=StringIO())
    run_jobs()
    assert places_holding("diabetes") == set() and active(hub) == ["I live in Graz."]
    assert_sound()
