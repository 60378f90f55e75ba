import pytest

from tests.support.chat import FEB, JAN, MAR, active, finds
from tests.support.topics import HEALTH, SHOES, configure


@pytest.fixture(autouse=True)
def shoes(hub):
    configure(hub, topics=[SHOES])


@pytest.mark.parametrize(
    "said", ["any deals on trainers? im a size 44 in shoes", "我穿39码的鞋", "Calzo un 41 de zapato."]
)
def test_a_fact_is_filed_under_the_projects_topic(hub, said):
    hub.say(said, "I live in Graz.")
    assert [fact["topic"] for fact in hub.facts()] == ["shoe_size", "home"]


def test_a_stated_fact_is_too_and_a_question_is_not(hub):
    hub.state("Wears size 44 shoes")
    hub.say("How do European shoe sizes work?")
    assert [fact["topic"] for fact in hub.facts()] == ["shoe_size"]


def test_a_single_valued_topic_holds_one_value_for_its_speaker(hub):
    hub.say("My shoe size is 41.", at=JAN)
    hub.say("My son wears size 30 shoes.", at=FEB)
    hub.say("I wear a 43 in boots.", at=MAR)
    assert active(hub) == ["I wear a 43 in boots.", "My son wears size 30 shoes."]


def test_another_topic_holds_several(hub):
    configure(hub, topics=[SHOES | {"single_valued": False}])
    hub.say("I wear a 41 in sandals.", at=JAN)
    hub.say("I wear a 43 in ski boots.", at=MAR)
    assert [fact["topic"] for fact in hub.facts(status="active")] == ["shoe_size"] * 2


def test_the_llm_is_given_the_topics_and_instructions_and_names_only_known_topics(hub, llm):
    configure(hub, excluded_topics=[HEALTH], instructions="We sell footwear.")
    finds(llm, {"a 44 fits": {"topic": "shoe_size"}, "I keep bees": {"topic": "apiary"}})
    hub.say("a 44 fits")
    hub.say("I keep bees", subject="bob")

    prompt = llm.asked("Facts")[0].instructions
    assert all(words in prompt for words in (SHOES["description"], HEALTH["examples"][0], "We sell footwear."))
    assert [fact["topic"] for fact in hub.facts() + hub.facts("bob")] == ["shoe_size", None]
