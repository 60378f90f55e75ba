from tests.memories.knowledge.test_entities import entities, values
from tests.memoryhub.console.operator import text_of
from tests.support.chat import fact_with, user


def test_a_subjects_page_opens_on_the_profile_and_the_people(hub, owner):
    hub.say("I live in Seattle.", "My sister Ana is allergic to penicillin.")
    hub.state("8.5 wide", key="shoe_size")
    page = owner.reads("subject", hub.subject().pk)
    shown = [
        "Residence Seattle",
        "shoe_size 8.5 wide",
        "People and things Ana sister",
        "Allergy penicillin",
        "Timeline",
    ]
    assert sorted(shown, key=page.index) == shown


def test_two_entities_are_merged_and_split_again(hub, owner):
    hub.say("My son is allergic to sesame.", session="a")
    hub.say("Theo lives in Leeds.", session="b")
    son, theo = (entities(hub)[name]["id"] for name in ("My son", "Theo"))

    owner.post("merge_entity", theo, into=son)
    assert "changed or removed already" in owner.post("merge_entity", theo, into=son).text
    assert [(one["id"], one["aliases"]) for one in entities(hub).values()] == [(son, ["Theo", "My son"])]
    assert ("Theo", "allergy", "sesame") in values(hub)

    owner.post("split_entity", son, memories=[fact_with(hub, "Leeds")["id"]])
    again = owner.post("split_entity", son, memories=[fact_with(hub, "Leeds")["id"]])
    assert "changed or removed already" in again.text
    assert values(hub) == {("My son", "allergy", "sesame"), ("Theo", "home", "Leeds")}
    assert owner.audited == ["merge_entity", "split_entity"]


def test_a_merge_or_a_split_that_makes_no_sense_is_refused_with_its_reason(hub, owner):
    hub.observe(messages=[user("My sister lives in Porto.", "Ines"), user("My father is a baker.", "Tomas")])
    before = entities(hub)
    sister, father = (one["id"] for one in before.values())
    porto, baker = (fact_with(hub, word)["id"] for word in ("Porto", "baker"))
    assert "same subject and speaker" in text_of(owner.post("merge_entity", sister, into=father))
    assert "into itself" in text_of(owner.post("merge_entity", sister, into=sister))
    assert "one fact must stay" in text_of(owner.post("split_entity", sister, memories=[porto]))
    assert "some of this entity's facts" in text_of(owner.post("split_entity", sister, memories=[baker]))
    assert (entities(hub), owner.audited) == (before, [])
