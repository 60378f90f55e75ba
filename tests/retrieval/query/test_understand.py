from datetime import UTC, datetime

import pytest

from memories.text.intent import Intent, intents_of
from retrieval.query.speakers import in_first_person, named_speakers
from retrieval.query.understand import understand

NOW = datetime(2024, 3, 17, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("When did we move?", {Intent.WHEN}),
        ("我们什么时候搬的家", {Intent.WHEN}),
        ("How many hens do I have now?", {Intent.AMOUNT, Intent.PRESENT, Intent.ONGOING}),
        ("我现在有多少只鸡", {Intent.AMOUNT, Intent.PRESENT}),
        ("Any tips for a long flight?", {Intent.ADVICE}),
        ("晚饭吃什么好", {Intent.ADVICE}),
        ("What was the film you recommended?", {Intent.ASSISTANT_SAID}),
        ("Can you tell me my address?", set()),
        ("Where did I use to live originally?", {Intent.EARLIER}),
    ],
)
def test_the_wording_says_what_kind_of_answer_is_wanted(query, expected):
    assert intents_of(query) == expected


@pytest.mark.parametrize(
    ("query", "vague"),
    [
        ("推荐一个", True),
        ("再来一个吧", True),
        ("Recommend another one", True),
        ("推荐一本书", False),
        ("passport", False),
    ],
)
def test_a_request_with_no_topic_is_vague(query, vague):
    assert understand(query, NOW).is_vague is vague


@pytest.mark.parametrize("query", ["What did I do last weekend?", "我上周末做了什么"])
def test_a_time_phrase_becomes_a_window(query):
    assert understand(query, NOW).window == (datetime(2024, 3, 9, tzinfo=UTC), datetime(2024, 3, 11, tzinfo=UTC))


def test_the_last_sentence_of_substance_is_the_focus():
    query = understand("The weather is awful. Where is my umbrella? Thanks!", NOW)
    assert query.focus == "Where is my umbrella?"
    assert query.terms["umbrella"] > query.terms["weather"]


def test_speakers_are_found_as_whole_names_in_order():
    speakers = {"Ann", "Will", "Tom Okafor", "小林"}
    assert named_speakers("What did tom tell Ann's aunt?", speakers) == ["Tom Okafor", "Ann"]
    assert named_speakers("When will the annual tomato fair be?", speakers) == []
    assert named_speakers("小林和Will去哪了", speakers) == ["小林", "Will"]


@pytest.mark.parametrize(
    ("text", "embedded"),
    [
        ("What did Tom Okafor plant in tom's tomato bed?", "What did I plant in my tomato bed?"),
        ("When will Will move?", "When will I move?"),
        ("小林在哪里工作", "我在哪里工作"),
    ],
)
def test_a_speakers_name_is_embedded_as_the_first_person(text, embedded):
    query = understand(text, NOW)
    reworded = in_first_person(query, named_speakers(text, ["Tom Okafor", "Will", "小林"]))
    assert (reworded.passages, reworded.terms) == (((embedded, 1.0),), query.terms)
