from tests.memoryhub.console.operator import text_of
from tests.support.topics import HEALTH, SHOES


def fields(topic, **more):
    return {"name": topic["name"], "description": topic["description"], "examples": "\n".join(topic["examples"])} | more


def policy(owner):
    owner.project.refresh_from_db()
    return owner.project.policy


def form_of(owner, number=0):
    version = owner.get("topics").context["topics"][number].version
    return {field.name: field.value() or "" for field in owner.get("topics", topic=version).context["form"]}


def test_a_topic_is_added_changed_and_removed(owner):
    for _double_click in range(2):
        owner.post("topics", action="save", **fields(SHOES, single_valued="on"))
    assert [topic.model_dump(mode="json") for topic in policy(owner).topics] == [SHOES]

    owner.post("topics", action="save", **form_of(owner) | {"excluded": "on"})
    assert (policy(owner).topics, policy(owner).excluded_topics[0].name) == ((), SHOES["name"])

    owner.post("topics", action="remove", **form_of(owner))
    owner.post("topics", action="instruct", instructions="Keep to shopping.")
    assert policy(owner) and owner.project.policy_overrides == {"instructions": "Keep to shopping."}
    assert set(owner.audited) == {"policy"}


def test_a_draft_is_tried_with_the_saved_topics_and_nothing_is_stored(owner):
    owner.post("topics", action="save", **fields(HEALTH, excluded="on"))
    page = owner.post("topics", action="try", **fields(SHOES, sample="I take a 43 in shoes. I have type 2 diabetes."))

    assert "Never kept I have type 2 diabetes. shoe_size I take a 43 in shoes." in text_of(page)
    assert policy(owner).topics == () and not owner.project.subjects.exists()
    assert "It gives no fact" in text_of(owner.post("topics", action="try", sample="What is the capital of Peru?"))


def test_a_stale_or_bad_form_saves_nothing_and_keeps_the_draft(owner):
    owner.post("topics", action="save", **fields(SHOES))
    stale = form_of(owner)
    owner.post("topics", action="save", **stale | {"description": "Feet"})

    for sent, cause in [
        (stale | {"description": "My draft"}, "Somebody has changed"),
        (fields(SHOES, description="My draft"), "the same name"),
        (fields(HEALTH, description="My draft", name=""), "Give the topic a name"),
        (fields(HEALTH, description="My draft", examples="x\n" * 21), "at most 20 examples"),
    ]:
        page = owner.post("topics", action="save", **sent).text
        assert cause in page and "My draft" in page
    assert [topic.description for topic in policy(owner).topics] == ["Feet"]


def test_the_other_settings_are_saved_without_touching_the_topics(owner):
    owner.post("topics", action="save", **fields(HEALTH, excluded="on"))
    form = {field.name: field.value() for field in owner.get("policy").context["form"]}
    owner.post("policy", seen=form["seen"], **{"ranking.floor": "0.2"})
    assert policy(owner).ranking.floor == 0.2
    assert [topic.name for topic in policy(owner).excluded_topics] == ["health"]


def test_a_topics_words_stay_text(owner):
    markup = "<img src=x>"
    owner.post("topics", action="save", name=markup, description=markup, examples=markup)
    page = owner.post("topics", action="try", **form_of(owner) | {"sample": f"I own an {markup}."}).text
    assert markup not in page and "&lt;img" in page
