"""Forgetting, taking back and deleting reach what was copied from the words, and spare what was true before them."""

import pytest
from django.utils import timezone

from lifecycle.maintenance.retention import purge_observations
from tests.lifecycle.privacy.test_chat_commands import FORGET, JOKE, PRIVATE, chat
from tests.memories.knowledge.test_entities import entities, values
from tests.support.chat import FEB, JAN, JUN, MAR, assistant, fact_with, holds, places_showing, user
from tests.support.traces import assert_sound, places_holding

ASKED = "Which medicine do you take for your lupus?"


def test_a_forgotten_reply_lends_no_question_to_a_later_answer(hub):
    chat(hub, PRIVATE, assistant(ASKED), "I take prednisone.", assistant(ASKED.replace("lupus", "knee")), "Ibuprofen.")
    assert places_showing(hub, "lupus") == set()
    chat(hub, PRIVATE, assistant(ASKED), "Azathioprine.", session="other")
    assert places_showing(hub, "lupus", "other") == set()


def test_a_copied_question_is_hidden_while_its_fact_is_forgotten(hub):
    chat(hub, "I have lupus.", assistant(ASKED), "Prednisone.")
    assert fact_with(hub, "Prednisone")["question"] == ASKED
    lupus = fact_with(hub, "lupus")["id"]
    hub.post(f"/memories/{lupus}/forget")
    assert places_showing(hub, "lupus") == set()
    hub.post(f"/memories/{lupus}/restore")
    assert fact_with(hub, "Prednisone")["question"] == ASKED


def test_an_edited_answer_keeps_its_question_unless_it_stands_alone(hub):
    chat(hub, assistant(ASKED), "Prednisone.")
    path = f"/memories/{fact_with(hub, 'Prednisone')['id']}"
    assert hub.call("PATCH", path, {"text": "Prednisolone."})["question"] == ASKED
    assert hub.call("PATCH", path, {"text": "I take prednisolone."})["question"] is None


@pytest.mark.parametrize(
    ("request_", "left"),
    [
        ("Please forget my shrimp allergy.", ["peanuts", "warfarin"]),
        ("Please forget about my sertraline.", ["peanuts", "warfarin"]),
        ("Please forget my medication.", ["peanuts"]),
    ],
)
def test_a_request_takes_a_safety_fact_only_by_its_value_or_its_whole_topic(hub, request_, left):
    chat(hub, "I am allergic to peanuts.", "I take warfarin.", request_)
    assert holds(hub, *left)


def test_forget_that_after_a_change_leaves_what_was_known_before(hub, relate):
    relate("peanuts", "outgrew", ends=1)
    chat(hub, "I am allergic to peanuts.", observed_at=JAN)
    chat(hub, "I outgrew my peanut allergy.", FORGET, session="later")
    assert holds(hub, "allergic to peanuts")
    assert places_showing(hub, "outgrew", "later") == set()
    assert_sound()


@pytest.mark.parametrize("name", [None, "Bob"])
@pytest.mark.parametrize("command", [FORGET, "Please forget what I said about Temporal."])
def test_a_speaker_takes_back_only_their_own_change_to_a_teams_fact(hub, relate, name, command):
    relate("Celery", "Temporal", replaces=1)
    chat(hub, user("We use Celery for background jobs.", "Alice"), observed_at=JAN)
    chat(hub, user("We switched from Celery to Temporal.", name), user(command, name), observed_at=FEB)
    assert holds(hub, "We use Celery")
    assert places_showing(hub, "Temporal") == set()


def test_a_named_request_reaches_the_episodes_of_earlier_runs(hub):
    chat(hub, "The divorce hearing today was awful.", session="r1", scope={"run": "r1"})
    assert "divorce" in str(hub.recall("divorce", scope={"run": "r1"}))
    chat(hub, "Please forget what I said about the divorce.", session="r2", scope={"run": "r2"})
    assert "divorce" not in str(hub.recall("divorce", scope={"run": "r1"}))


def test_a_jokes_names_leave_the_entities(hub):
    chat(hub, "My sister is allergic to penicillin.", "My sister is called Voldemort.", JOKE, "I work at NASA.", JOKE)
    assert [name.lower() for name in entities(hub)] == ["my sister"]
    assert places_showing(hub, "Voldemort") == set()


@pytest.mark.parametrize("undone", ["as a joke", "by deletion"])
def test_an_undone_change_gives_the_fact_its_topic_back(hub, relate, undone):
    relate("nurse", "library", replaces=1)
    chat(hub, "I am a nurse.", observed_at=JAN)
    change = hub.say("I now work at the city library.", session="chat", at=JUN)
    if undone == "as a joke":
        chat(hub, JOKE)
    else:
        hub.call("DELETE", f"/observations/{change['id']}")
    assert [name for _, name, _ in values(hub)] == ["occupation"]


def test_what_was_true_of_a_partner_is_never_the_speakers_past(hub, relate):
    relate("chef", "single", replaces=1)
    chat(hub, "My boyfriend Tom is a chef.", observed_at=JAN)
    chat(hub, "I am single now.", observed_at=JUN)
    assert (None, "occupation") not in {(about, name) for about, name, _ in values(hub, as_of=MAR)}


def test_deleting_a_yes_takes_its_question_and_its_echo(hub):
    echo = assistant("With sertraline, avoid St John's wort and other herbal remedies.")
    chat(hub, assistant("Are you still taking sertraline?"), "Yes, every morning.", echo)
    hub.call("DELETE", f"/memories/{fact_with(hub, 'every morning')['id']}")
    assert places_holding("sertraline") == set()
    assert_sound()


@pytest.mark.parametrize("past_retention", [False, True])
def test_a_name_that_was_put_before_a_pronoun_goes_with_its_sentence(hub, past_retention):
    chat(hub, "My aunt Zorblina is a vet. She lives in Perth.")
    assert "Zorblina" in fact_with(hub, "Perth")["text"]
    if past_retention:
        purge_observations(hub.project, timezone.now())
    hub.call("DELETE", f"/memories/{fact_with(hub, 'vet')['id']}")
    assert holds(hub, "Perth")
    assert places_holding("Zorblina") == set()
    assert_sound()
