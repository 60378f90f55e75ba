import pytest

from tests.support.chat import FEB, JAN, JUN, MAR, block, fact_with, finds, user


def entities(hub, subject="ada"):
    return {entity["name"]: entity for entity in hub.get("/entities", subject=subject)["items"]}


def values(hub, **query):
    found = hub.get("/attributes", subject="ada", **query)["items"]
    return {(one["about"] and one["about"]["name"], one["name"], one["value"]) for one in found}


def test_a_relation_a_name_and_a_pronoun_become_one_entity(hub):
    hub.say("My sister Ana lives in Porto.", session="a", at=JAN)
    hub.say("Ana is a nurse.", "She is allergic to penicillin.", session="b", at=FEB)
    hub.say("My sister plays the cello.", "I live in Graz.", session="c", at=MAR)

    (ana,) = entities(hub).values()
    assert (ana["name"], ana["kind"], ana["relation"]) == ("Ana", "person", "sister")
    assert [alias.lower() for alias in ana["aliases"]] == ["ana", "my sister"]
    memories = hub.get(f"/entities/{ana['id']}")["memories"]
    assert len(memories) == 4 and {memory["about"]["id"] for memory in memories} == {ana["id"]}
    assert fact_with(hub, "Graz")["about"] is None


def test_the_same_in_chinese_with_a_pet(hub):
    hub.say("我妹妹叫安娜。", "她是一名护士。", session="a", at=JAN)
    hub.say("安娜住在杭州。", "我家猫叫团子。", session="b", at=FEB)
    assert {name: entity["kind"] for name, entity in entities(hub).items()} == {"安娜": "person", "团子": "pet"}
    assert ("安娜", "home", "杭州") in values(hub)
    assert fact_with(hub, "护士")["about"]["name"] == "安娜", values(hub)


@pytest.mark.parametrize("name", ["Leo", "Jason"])
def test_somebody_elses_allergy_is_a_safety_fact_printed_with_their_name(hub, name):
    hub.say(f"My son {name} is a keen swimmer.", "He is allergic to peanuts.", session="a")
    assert fact_with(hub, "peanuts")["type"] == "safety"
    (line,) = (line for line in block(hub, "thanks").splitlines() if "peanuts" in line)
    assert line.startswith(f"- about {name} (son): ")


def test_news_under_another_alias_changes_that_persons_fact_and_nobody_elses(hub):
    hub.say("My sister Ana is a nurse.", "I live in Graz.", "My brother lives in Bern.", session="a", at=JAN)
    hub.say("My sister lives in Porto.", session="b", at=FEB)
    hub.say("Ana moved to Lyon.", session="c", at=JUN)
    homes = {(who, value) for who, name, value in values(hub) if name == "home"}
    assert homes == {("Ana", "Lyon"), (None, "Graz"), ("My brother", "Bern")}
    assert fact_with(hub, "Lyon")["revision"] == 2
    assert ("Ana", "home", "Porto") in values(hub, as_of=MAR)


def test_the_same_words_about_two_people_are_two_facts(hub):
    hub.say("My son Leo plays chess.", "He is allergic to sesame.", session="a", at=JAN)
    hub.say("My father is a baker.", "He is allergic to sesame.", session="b", at=FEB)
    assert {who for who, name, _ in values(hub) if name == "allergy"} == {"Leo", "My father"}


def test_each_speaker_has_their_own_people(hub):
    hub.observe(messages=[user("My sister lives in Porto.", "Ines"), user("My sister lives in Oslo.", "Tomas")])
    assert [entity["speaker"] for entity in hub.get("/entities", subject="ada")["items"]] == ["Ines", "Tomas"]


def test_an_employer_is_an_organisation(hub):
    hub.say("I work at Birch Labs.", session="a")
    hub.say("My brother works at Birch Labs.", session="b")
    labs = entities(hub)["Birch Labs"]
    assert (labs["kind"], labs["relation"]) == ("organisation", "employer")
    assert len(hub.get(f"/entities/{labs['id']}")["memories"]) == 2
    assert (None, "employer", "Birch Labs") in values(hub)


@pytest.mark.parametrize("text", ["Ada is allergic to celery.", "Allergic to celery"])
def test_a_fact_stated_in_the_third_person_is_the_subjects_own(hub, text):
    hub.state(text)
    assert entities(hub) == {} and fact_with(hub, "celery")["about"] is None


def test_a_query_finds_an_entitys_facts_by_any_alias_and_goes_one_hop_further(hub):
    said = [
        "My sister Ana is a nurse.",
        "Ana is married to Tom.",
        "My friend Tom works at Siemens.",
        "Ana is vegetarian.",
    ]
    said += ["My friend Raj works at Bosch.", "I work at the harbour office.", "My boss Kim works from home."]
    for number, line in enumerate(said):
        hub.say(line, session=f"chat {number}")

    def shares(query):
        reply = hub.post("/recall", {"subject": "ada", "query": query, "explain": True})
        pairs = zip(reply["memories"], reply["trace"]["scores"], strict=True)
        return {memory["text"]: score["shares"]["entity"] for memory, score in pairs}

    found = shares("Where does my sister's husband work?")
    assert found["Ana is married to Tom."] > found["My friend Tom works at Siemens."] > 0
    assert not found.get("My friend Raj works at Bosch.")
    assert shares("Tell me about my sister")["Ana is vegetarian."] > 0

    hub.project.policy_overrides = {"ranking": {"weights": {"entity": 0}}}
    hub.project.save()
    assert set(shares("Where does my sister's husband work?").values()) == {0}


def test_entities_are_paged_and_belong_to_their_project(hub, other_hub):
    hub.say("My sister lives in Porto.", "My father is a baker.")
    first = hub.get("/entities", subject="ada", limit=1)
    second = hub.get("/entities", subject="ada", limit=1, cursor=first["next"])
    assert [page["items"][0]["relation"] for page in (first, second)] == ["sister", "father"]
    assert entities(other_hub) == {} and other_hub.get("/attributes", subject="ada")["items"] == []
    assert other_hub.request("GET", f"/entities/{first['items'][0]['id']}").status_code == 404
    assert hub.request("GET", "/entities").status_code == 422
    assert hub.request("GET", "/attributes", subject="ada", as_of="soon").status_code == 422


def test_a_pronoun_after_a_relation_in_the_same_message_is_about_that_person(hub, llm):
    finds(llm, {"he is a scaffolder": {"type": "relationship", "topic": "occupation", "about": "partner"}})
    hub.say("A funny card for my boyfriend please, he is a scaffolder")
    fact = fact_with(hub, "scaffolder")
    assert (fact["text"], fact["about"]["relation"]) == ("my boyfriend: he is a scaffolder", "boyfriend")


def test_a_name_that_is_given_to_a_pronoun_goes_to_the_one_just_spoken_of(hub, llm, relate):
    child = {"type": "relationship", "about": "child"}
    age, name = {"topic": "age", "mention": "my daughter"}, {"topic": "name", "value": "Ilse", "mention": "Ilse"}
    finds(llm, {"my daughter is nine": child | age, "she is called Ilse": child | name})
    hub.say("my daughter is nine", "she is called Ilse", session="a")
    assert {name: one["relation"] for name, one in entities(hub).items()} == {"Ilse": "daughter"}


def test_a_sort_of_animal_is_not_taken_for_its_name(hub, llm, relate):
    labels = {"type": "relationship", "about": "pet", "topic": "name", "value": "球球", "mention": "豚鼠"}
    finds(llm, {"豚鼠叫球球": labels})
    hub.say("豚鼠叫球球")
    assert {name: one["kind"] for name, one in entities(hub).items()} == {"球球": "pet"}
