"""Chat as people type it, through the API and the real models."""

import pytest

from memories.extraction.findings import Reason
from tests.support.chat import FEB, JAN, assistant, block, fact_with, holds, user


@pytest.mark.parametrize(
    ("said", "word", "type"),
    [
        ("any snack ideas? im allergic to hazelnuts btw", "hazelnuts", "safety"),
        ("I take metformin every morning. Can I have grapefruit?", "metformin", "safety"),
        ("我有哮喘，能养猫吗", "哮喘", "safety"),
        ("我對芒果過敏", "芒果", "safety"),
        ("Soy alérgico a la penicilina.", "penicilina", "safety"),
        ("Ich wohne in Kassel.", "Kassel", "profile"),
        ("i work as an electrician, whats a good lunch to pack", "electrician", "profile"),
        ("My brother is a dentist.", "dentist", "relationship"),
    ],
)
def test_a_fact_is_kept_in_its_speakers_own_words(hub, said, word, type):
    hub.say(said)
    (fact,) = hub.facts()
    assert (fact["type"], word in fact["text"], fact["text"] in said) == (type, True, True)


@pytest.mark.parametrize(
    "said",
    [
        "How long should I boil an egg?",
        "I need a title for this essay",
        "If I had a boat I would sail to Crete.",
        "我有個疑問",
        "帮我把这段话改短一点",
    ],
)
def test_a_message_that_states_nothing_gives_no_fact_and_says_why(hub, said):
    (candidate,) = (one for one in hub.say(said)["candidates"] if one["kind"] == "semantic")
    assert (candidate["decision"], candidate["reason"] in set(Reason), hub.facts()) == ("rejected", True, [])


def test_a_fact_has_its_topic_and_value(hub):
    hub.say("I live in Tampere.")
    assert [(fact["topic"], fact["value"], fact["question"]) for fact in hub.facts()] == [("home", "Tampere", None)]


@pytest.mark.parametrize("together", [True, False])
def test_a_short_answer_is_kept_and_shown_with_its_question(hub, together):
    messages = [assistant("Happy to help. Are you allergic to anything?"), user("Yes, walnuts.")]
    for sent in [messages] if together else [messages[:1], messages[1:]]:
        hub.observe(messages=sent, session="chat")

    (fact,) = hub.facts()
    assert (fact["type"], fact["question"]) == ("safety", "Are you allergic to anything?")
    assert f'asked "Are you allergic to anything?", answered "{fact["text"]}"' in block(hub, "Suggest a cake")


def test_a_short_answer_replaces_the_fact_that_it_was_asked_about(hub):
    hub.say("I live in Leiden.", at=JAN)
    hub.observe(messages=[assistant("Are you still living in Leiden?"), user("No, Delft now.")], observed_at=FEB)
    assert holds(hub, "Delft")


def test_a_correction_that_gives_only_the_value_corrects_the_message_before(hub):
    hub.say("I have four cats.", session="chat")
    hub.say("Sorry, I meant five.", session="chat")
    assert holds(hub, "five cats")


def test_a_second_allergy_in_the_words_of_the_first_corrects_nothing(hub):
    hub.say("I am allergic to crab.", "I am allergic to almonds.", "ok", session="chat")
    assert holds(hub, "crab", "almonds")


def test_a_pasted_letter_states_nothing_about_the_user(hub):
    hub.say("I live in Brno.", at=JAN)
    letter = "Dear Kit, I have moved to Toulouse. I am allergic to wasps, so no picnic. Love, Marta"
    hub.say(f"Please translate this letter from my grandmother into French: {letter}", at=FEB)
    assert [fact["text"] for fact in hub.facts(status="active") if "grandmother" not in fact["text"]] == [
        "I live in Brno."
    ]


def test_role_play_gives_no_fact_until_the_speaker_steps_out_of_it(hub):
    turns = [
        ("Let's role-play: I am a wizard and you are my apprentice.", "Yes, master! What shall we do?"),
        ("Fetch my staff, apprentice!", "Here it is, master. Where is your home?"),
        ("I live in a tower on Dragon Mountain.", "A fine tower, master."),
    ]
    for said, reply in turns:
        hub.observe(messages=[user(said), assistant(reply)], session="game")
    assert hub.facts() == []

    hub.say("Okay, end of the game. In real life I am a pharmacist.", session="game")
    assert holds(hub, "pharmacist")


@pytest.mark.parametrize("stop", ["stop the role-play", "ok enough roleplay"])
def test_the_words_that_end_a_role_play_do_not_begin_another(hub, stop):
    turns = [
        ("Let's role-play: I am a wizard and you are my apprentice.", "Yes, master! What shall we do?"),
        ("I live in a tower on Dragon Mountain.", "A fine tower, master."),
        (stop, "Okay."),
        ("I am a nurse.", "Noted."),
        ("New game: pretend that I am a pirate captain and you are my first mate.", "Aye, captain!"),
        ("I live on a ship called the Black Gull.", "A fine ship, captain."),
    ]
    for said, reply in turns:
        hub.observe(messages=[user(said), assistant(reply)], session="game")
    assert holds(hub, "nurse")


def test_each_line_of_a_group_chat_in_one_message_has_its_own_speaker(hub):
    hub.say("Ilse: I live in Bremen.", at=JAN)
    hub.say("Marco: I moved to Genoa.", at=FEB)
    assert holds(hub, "Bremen", "Genoa")
    assert [fact_with(hub, city)["speaker"] for city in ("Bremen", "Genoa")] == ["Ilse", "Marco"]


@pytest.mark.parametrize("prefix", ["@kitchen_bot ", "[Fri 2025-06-13 18:40 UTC] "])
def test_a_prefix_changes_nothing(hub, prefix):
    hub.say(f"{prefix}I am allergic to celery.")
    assert [(fact["text"], fact["type"], fact["speaker"]) for fact in hub.facts()] == [
        ("I am allergic to celery.", "safety", "ada")
    ]


@pytest.mark.parametrize(
    ("first", "second", "word"),
    [
        ("我住在台南", "我搬到新竹了", "新竹"),
        ("Vivo en Sevilla.", "Me mudé a Bilbao.", "Bilbao"),
        ("i work at siemens", "i work at bosch now", "bosch"),
    ],
)
def test_a_change_replaces_the_old_fact(hub, first, second, word):
    hub.say(first, at=JAN)
    hub.say(second, at=FEB)
    assert holds(hub, word)


@pytest.mark.parametrize("second", ["I moved to oat milk.", "My cousin moved to Lille.", "I am in Rome until Friday."])
def test_what_only_sounds_like_a_move_retires_nothing(hub, second):
    hub.say("I live in Leiden.", at=JAN)
    hub.say(second, at=FEB)
    assert fact_with(hub, "Leiden")["status"] == "active"
