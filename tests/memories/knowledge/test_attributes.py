import pytest

from memories.history.manual.editing import edit_memory
from tests.memories.knowledge.test_entities import values
from tests.support.chat import FEB, JAN, JUN, MAR, block, fact_with, finds


def test_an_attribute_has_its_value_its_start_and_its_memory_now_and_earlier(hub):
    hub.say("I live in Portland.", at=JAN)
    hub.say("I moved to Seattle.", at=JUN)
    memory = fact_with(hub, "Seattle")["id"]
    for query, value, since in (({}, "Seattle", JUN), ({"as_of": MAR}, "Portland", JAN)):
        (found,) = hub.get("/attributes", subject="ada", **query)["items"]
        wanted = {"name": "home", "value": value, "about": None, "speaker": "ada", "since": since, "memory_id": memory}
        assert found | wanted == found
    assert values(hub, as_of="2024-01-01") == set()


def test_a_keyed_fact_goes_by_its_key_with_its_whole_text(hub):
    hub.state("8.5 wide", key="shoe_size")
    assert values(hub) == {(None, "shoe_size", "8.5 wide")}


def test_what_is_over_ahead_or_forgotten_is_no_attribute(hub):
    hub.say("I used to be a chef.", "I am moving to Berlin next year.", "I play the oboe.")
    assert len(hub.facts()) == 3 and values(hub) == {(None, "hobby", "the oboe")}
    hub.post(f"/memories/{fact_with(hub, 'oboe')['id']}/forget")
    assert values(hub) == set()


def test_a_value_is_not_given_without_its_negation(hub):
    hub.say("I don't eat pork.")
    assert values(hub) == {(None, "diet", "I don't eat pork.")}


def test_where_both_facts_were_kept_only_the_news_is_the_attribute(hub, relate):
    hub.say("I live in Graz.", "I speak German.", at=JAN)
    hub.say("I moved to Linz.", "I speak Czech.", at=FEB)
    assert len(hub.facts(status="active")) == 4
    assert {value for _, _, value in values(hub)} == {"Linz", "German", "Czech"}


def test_an_earlier_value_keeps_its_own_topic(hub, relate):
    relate("nurse", "library", replaces=1)
    hub.say("I am a nurse.", at=JAN)
    hub.say("I now work at the city library.", at=JUN)
    assert [name for _, name, _ in values(hub)] == ["employer"]
    assert [name for _, name, _ in values(hub, as_of=MAR)] == ["occupation"]


def test_one_fact_gives_a_job_and_its_employer_until_an_edit_drops_one(hub):
    hub.say("I am a welder at Siemens.")
    assert {(name, value.removeprefix("a ")) for _, name, value in values(hub)} == {
        ("occupation", "welder"),
        ("employer", "Siemens"),
    }
    fact = fact_with(hub, "welder")
    hub.call("PATCH", f"/memories/{fact['id']}", {"text": "I am a welder.", "expected_revision": fact["revision"]})
    assert [name for _, name, _ in values(hub)] == ["occupation"]


def test_a_new_job_takes_the_old_employer_along_and_news_of_another_matter_hides_nothing(hub, relate):
    relate("My name", "teacher", replaces=0.5)
    hub.say("My name is Ada.", "I am a welder at Siemens.", at=JAN)
    hub.say("I started a new job as a teacher.", at=JUN)
    assert sorted(name for _, name, _ in values(hub)) == ["name", "occupation"]


@pytest.mark.parametrize(
    ("has_sort", "wanted"), [(False, {("pet", "Olive")}), (True, {("pet", "cat"), ("name", "Olive")})]
)
def test_a_pet_that_is_known_by_its_name_alone_is_the_attribute_pet(hub, llm, relate, has_sort, wanted):
    cat = {"type": "relationship", "about": "pet", "mention": "my cat"}
    named, sort = "my cat is called Olive", "I adore my cat"
    finds(llm, {named: cat | {"topic": "name", "value": "Olive"}, sort: cat | {"topic": "pet", "value": "cat"}})
    hub.say(named, *[sort] * has_sort)
    assert values(hub) == {("Olive", *attribute) for attribute in wanted}


@pytest.mark.parametrize(
    ("said", "topic", "value", "is_denied"),
    [
        ("I don't live in Seattle.", "home", "Seattle", True),
        ("I am not a nurse.", "occupation", "a nurse", True),
        ("我不住在杭州。", "home", "杭州", True),
        ("I am not married.", "relationship_status", "not married", False),
        ("No, I live in Leeds.", "home", "Leeds", False),
        ("I am a nurse and not a doctor.", "occupation", "a nurse", False),
        ("我住在无锡。", "home", "无锡", False),
    ],
)
def test_nor_is_a_value_of_which_one_has_only_one(hub, llm, said, topic, value, is_denied):
    finds(llm, {said: {"topic": topic, "value": value}})
    hub.say(said)
    wanted = said if is_denied else value
    assert values(hub) == {(None, topic, wanted)} and f'- {topic}: "{wanted}"' in block(hub, "thanks")


@pytest.mark.parametrize("names", [("C", "C++", "C#"), ("The Who", "The The")])
def test_values_that_search_cannot_tell_apart_are_all_given(hub, llm, relate, names):
    said = {f"I {verb} {name}.": name for verb, name in zip(("love", "enjoy", "adore"), names, strict=False)}
    finds(llm, {text: {"topic": "like", "value": name} for text, name in said.items()})
    hub.say(*said)
    assert values(hub) == {(None, "like", name) for name in names}


def test_a_fact_that_is_filed_under_its_other_topic_gives_that_topics_value(hub):
    hub.say("I am a welder at Siemens.")
    edit_memory(hub.family(fact_with(hub, "welder")["id"]), topic="employer", actor="operator")
    assert values(hub) == {(None, "employer", "Siemens")}


def test_a_fact_on_no_particular_topic_is_listed_but_heads_no_block(hub, llm):
    finds(llm, {"My locker is number 52.": {"topic": "other", "value": "number 52"}})
    hub.say("My locker is number 52.")
    assert values(hub) == {(None, "other", "number 52")} and block(hub, "thanks") == ""
