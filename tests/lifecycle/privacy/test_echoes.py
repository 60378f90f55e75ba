"""An assistant gives back what it is told, so deleting, erasing and forgetting must reach its sentences too."""

import pytest
from django.utils import timezone

from lifecycle.maintenance.retention import purge_observations
from memories.repeats.echoes import echoes_elsewhere, echoes_in_reply, mentions
from tests.support.hub import run_jobs
from tests.support.story import memory, texts
from tests.support.traces import assert_sound, places_holding


def user(text, name=None):
    return {"role": "user", "content": text, "name": name}


def assistant(text):
    return {"role": "assistant", "content": text}


@pytest.mark.parametrize(
    ("fact", "echo", "rest"),
    [
        ("My daughter is called Quillabet.", "Quillabet is a lovely name!", "How old is she?"),
        ("I have an allergy to peanuts.", "I will leave out peanuts.", "Try a lentil salad."),
        ("I like jazz.", "Jazz it is.", "You might like Bach too."),
        ("My door code is 4471 and I live on floor 2.", "I have saved 4471.", "Take tram 2."),
        ("我在砚台公司上班。", "记住了，砚台公司。", "请假邮件写好了。"),
        ("My passport number is K77120493.", "I saved K77120493 for the booking.", "Anything else?"),
        ("我女儿叫朵朵。", "朵朵这个名字真好听！", "五岁可以学游泳。"),
        ("我去年开始在鲲鹏砚台做会计。", "鲲鹏砚台很有名。", "请假邮件写好了。"),
        ("我喜欢滑雪。", "滑雪很好。", "你喜欢什么季节？"),
    ],
)
def test_a_reply_echoes_a_fact_by_a_name_a_number_or_half_of_its_words(fact, echo, rest):
    reply = f"{echo} {rest}"
    assert [span.of(reply) for span in echoes_in_reply(fact, reply)] == [echo]


@pytest.mark.parametrize(
    ("fact", "speaker", "sentence", "expected"),
    [
        ("I keep bees.", "", "Since you keep bees, plant clover.", True),
        ("I keep bees.", "", "Many farmers keep bees.", False),
        ("I keep bees.", "", "You could draw bees.", False),
        ("I work at Alder Mills.", "", "Your bus stops at Alder Mills.", False),
        ("I keep bees.", "Mel", "Jon, you keep bees.", False),
        ("I keep bees.", "Mel", "Mel keeps bees.", True),
        ("我住在厦门。", "", "您住在厦门，要注意防潮。", True),
        ("我住在厦门。", "", "你可以去厦门玩。", False),
    ],
)
def test_a_later_sentence_must_say_all_of_the_fact_and_of_that_person(fact, speaker, sentence, expected):
    assert any(echoes_elsewhere(fact, speaker, sentence)) is expected


@pytest.mark.parametrize(
    ("speaker", "text", "expected"),
    [("Mel", "Hi Mel!", True), ("Mel", "Melons are ripe.", False), ("阿栋", "好的阿栋", True), ("2", "Step 2", False)],
)
def test_a_mention_is_the_whole_name(speaker, text, expected):
    assert any(mentions(speaker, text)) is expected


@pytest.mark.parametrize("past_retention", [False, True])
def test_a_deleted_fact_goes_from_the_answer_to_it_and_from_later_echoes(hub, past_retention):
    hub.observe(messages=[user("I own a cat named Zorblax.")], session="one")
    hub.observe(messages=[assistant("Zorblax is a fine name! The vet opens at nine.")], session="one")
    hub.observe(messages=[user("我在砚台公司上班。"), assistant("记住了，砚台公司。邮件已经写好。")], session="two")
    hub.observe(messages=[assistant("你在砚台公司上班，所以坐地铁更快。")], session="three")
    if past_retention:
        purge_observations(hub.project, timezone.now())
    for marker in ("Zorblax", "砚台"):
        hub.call("DELETE", f"/memories/{memory(hub, marker)['id']}")
        assert places_holding(marker) == set()
    assert_sound()
    assert sorted(texts(hub)) == ["The vet opens at nine.", "邮件已经写好。"]


def test_an_erased_speaker_goes_from_the_assistants_sentences(hub):
    hub.observe(messages=[user("hello", "Melusine"), assistant("Welcome back, Melusine!")], session="club")
    hub.observe(messages=[user("I'm allergic to Zorblax nuts.", "Melusine")], session="club")
    answer = assistant("No Zorblax nuts, then. The hall opens at six, Jon.")
    hub.observe(messages=[user("When can we get in?", "Jon"), answer], session="club")
    erasure = hub.post("/erasures", {"subject": "ada", "speaker": "Melusine"})
    run_jobs()

    assert_sound()
    assert hub.get(f"/erasures/{erasure['id']}")["status"] == "done"
    assert places_holding("Zorblax") == places_holding("Melusine") == set()
    assert sorted(texts(hub)) == ["The hall opens at six, Jon.", "When can we get in?"]


def test_an_echo_is_forgotten_until_each_fact_that_it_repeats_is_restored(hub):
    echo = "So you own a cat named Zorblax and you live in Tromsø."
    hub.observe(messages=[user("I own a cat named Zorblax. I live in Tromsø."), assistant(echo)], session="chat")
    cat, home = (memory(hub, word)["id"] for word in ("Zorblax", "Tromsø"))

    def context():
        return hub.post("/context", {"subject": "ada", "query": "my cat Zorblax", "session": "chat"})["context"]

    hub.post(f"/memories/{cat}/forget")
    assert "Zorblax" not in context()
    hub.post(f"/memories/{home}/forget")
    hub.post(f"/memories/{cat}/restore")
    assert "Zorblax" in context() and "Tromsø" not in context()
    hub.post(f"/memories/{home}/restore")
    assert {item["status"] for item in hub.memories()} == {"active"}
