import pytest

from memories.ingest.observe import RESENT
from memories.ingest.resent import repeated_prefix
from memories.models import Observation
from tests.support.chat import active, assistant, fact_with, user
from tests.support.traces import places_holding

CHAT = [
    user("I live in Graz."),
    assistant("Graz has a fine old town."),
    user("I moved to Linz."),
    assistant("Linz lies on the Danube."),
    user("The ferry was late today."),
]


def stored():
    return [part.text for observation in Observation.objects.order_by("received_at") for part in observation.parts]


def texts(messages):
    return [message["content"] for message in messages]


@pytest.mark.parametrize(
    ("held", "sent", "in_session", "repeated"),
    [
        ("", "ab", True, 0),
        ("ab", "abcd", True, 2),
        ("a", "ab", True, 1),
        ("abcd", "cdef", True, 2),
        ("abcd", "abcd", True, 4),
        ("abcd", "abx", True, 2),
        ("abcd", "abcda", True, 4),
        ("ab", "ab", True, 2),
        ("ab", "ab", False, 0),
        ("abxy", "abcd", False, 2),
        ("a", "a", True, 0),
        ("abcd", "ab", True, 0),
        ("abcd", "axy", True, 0),
    ],
)
def test_what_counts_as_history(held, sent, in_session, repeated):
    assert repeated_prefix(held.encode(), [letter.encode() for letter in sent], in_session=in_session) == repeated


@pytest.mark.parametrize("session", ["chat", None])
def test_a_conversation_that_is_resent_each_turn_is_stored_once(hub, session):
    for turn, end in enumerate((1, 3, 5, 5)):
        last = hub.observe(session=session, messages=[{"role": "system", "content": f"Turn {turn}."}, *CHAT[:end]])

    assert stored() == ["Turn 0.", *texts(CHAT)]
    assert (active(hub), hub.get("/reviews")["items"]) == (["I moved to Linz."], [])
    assert (last["status"], [candidate["reason"] for candidate in last["candidates"]]) == ("done", [RESENT])


def test_a_window_of_the_last_messages_and_a_regenerated_answer(hub):
    other = assistant("Linz has an arts festival.")
    for messages in (CHAT[:3], CHAT[1:4], [*CHAT[:3], other], [*CHAT[:3], other, CHAT[4]]):
        hub.send(session="chat", messages=messages)
    assert stored() == texts([*CHAT[:4], other, CHAT[4]])


@pytest.mark.parametrize("again", [[CHAT[0]], CHAT[:2], [*CHAT[:4], CHAT[0]]], ids=["alone", "turn", "with history"])
def test_someone_who_says_it_again_is_heard(hub, again):
    hub.send(session="chat", messages=CHAT[:4])
    hub.send(session="chat", messages=again)
    assert stored().count("I live in Graz.") == 2


def test_an_id_names_a_message_within_its_session(hub):
    first, second = CHAT[0] | {"id": "m1"}, CHAT[2] | {"id": "m2"}
    for messages in ([first], [second], [first], [second, first], [first | {"id": "m3"}], [CHAT[4] | {"id": "m1"}]):
        hub.send(session="chat", messages=messages)
    assert stored() == texts([first, second, first, CHAT[4]])


def test_another_session_scope_subject_or_speaker_is_another_chat(hub):
    hub.send(session="chat", messages=CHAT)
    hub.send(session="other", messages=CHAT)
    hub.send(session="chat", scope={"app": "shop"}, messages=CHAT)
    hub.send("bob", session="chat", messages=CHAT)
    hub.send(session="chat", messages=[message | {"name": "Wen"} for message in CHAT])
    assert stored() == texts(CHAT) * 5


@pytest.mark.parametrize("deleted", ["memories", "observations"])
def test_resent_history_brings_back_nothing_that_was_deleted(hub, deleted):
    chat = [user("I work at Zorblax Bakery."), assistant("What do you bake?"), user("The ferry was late today.")]
    observation = hub.observe(session="chat", messages=chat[:1])
    hub.call("DELETE", f"/{deleted}/{(fact_with(hub, 'Zorblax') if deleted == 'memories' else observation)['id']}")

    hub.observe(session="chat", messages=chat)
    assert places_holding("Zorblax") == set() and stored()[-2:] == texts(chat[1:])


WIFI = [user("Write a note for my guests."), assistant("What is your wifi password?"), user("zorblax"), *CHAT[3:]]


@pytest.mark.parametrize(
    "requests",
    [[WIFI], [WIFI[:2], WIFI[:3], WIFI], [WIFI[:4], WIFI[2:]], [WIFI[:2], WIFI[2:4], WIFI]],
    ids=["at once", "the question is history", "a window without the question", "a turn at a time"],
)
def test_a_password_that_answers_a_question_is_masked_and_still_known_as_history(hub, requests):
    for messages in requests:
        hub.observe(session="chat", messages=messages)
    assert stored() == texts([*WIFI[:2], user("[secret]"), *WIFI[3:]])
    assert places_holding("zorblax") == set()


@pytest.mark.parametrize(
    ("asked_in", "answered_in", "kept"),
    [
        ({}, {}, "[secret]"),
        ({"session": "chat"}, {"session": "other"}, "zorblax"),
        ({"session": "chat", "subject": "bo"}, {"session": "chat"}, "zorblax"),
    ],
)
def test_a_question_in_an_earlier_write_counts_within_its_chat(hub, asked_in, answered_in, kept):
    hub.send(messages=WIFI[:2], **asked_in)
    hub.send(messages=[{"role": "system", "content": "Be brief."}, WIFI[2]], **answered_in)
    assert stored()[-1] == kept


def test_a_question_that_was_answered_masks_no_later_word(hub):
    for message in (*WIFI[:4], user("Linz")):
        hub.send(session="chat", messages=[message])
    assert stored()[2:] == ["[secret]", WIFI[3]["content"], "Linz"]


def test_a_batch_masks_an_answer_too(hub):
    hub.post("/observations/batch", {"observations": [{"subject": "ada", "messages": WIFI[1:3]}]})
    assert stored()[-1] == "[secret]"


def test_a_batch_masks_an_answer_to_its_earlier_observation(hub):
    hub.post("/observations/batch", {"observations": [{"subject": "ada", "messages": [one]} for one in WIFI[1:3]]})
    assert stored()[-1] == "[secret]"
