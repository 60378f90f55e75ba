"""An entity and an attribute last no longer than the words that they come from."""

import json

from tests.lifecycle.backup.test_backup import command
from tests.lifecycle.export.test_export import comparable, load
from tests.memories.knowledge.test_entities import entities, values
from tests.support.chat import FEB, JAN, block, fact_with, user
from tests.support.hub import run_jobs
from tests.support.story import export
from tests.support.traces import assert_sound, places_holding, rows

NAME = "Zorblina"


def tell(hub):
    named = hub.say(f"My sister {NAME} is a nurse.", session="a", at=JAN)
    hub.say("My sister is allergic to penicillin.", session="b", at=FEB)
    assert list(entities(hub)) == [NAME] and NAME in block(hub, "thanks")
    return named


def test_deleting_the_fact_that_gave_a_name_takes_the_name_and_the_last_fact_takes_the_entity(hub):
    tell(hub)
    hub.call("DELETE", f"/memories/{fact_with(hub, 'nurse')['id']}")
    assert places_holding(NAME) == set()
    assert values(hub) == {("My sister", "allergy", "penicillin")}
    hub.call("DELETE", f"/memories/{fact_with(hub, 'penicillin')['id']}")
    assert rows("memories_entity") == rows("memories_mention") == []


def test_deleting_an_observation_takes_its_name_from_a_fact_that_stays(hub, relate):
    relate("nurse", "nurse", same=1)
    named = tell(hub)
    hub.say("My sister is a nurse.", session="c")
    assert len(fact_with(hub, "nurse")["evidence"]) == 2
    hub.call("DELETE", f"/observations/{named['id']}")
    assert fact_with(hub, "nurse")["about"]["name"] == "My sister"
    assert places_holding(NAME) == set()
    assert_sound()


def test_forgetting_hides_a_name_until_it_is_restored(hub):
    tell(hub)
    nurse, allergy = (fact_with(hub, word)["id"] for word in ("nurse", "penicillin"))
    hub.post(f"/memories/{nurse}/forget")
    assert NAME not in json.dumps(entities(hub)) + block(hub, "my sister")
    hub.post(f"/memories/{allergy}/forget")
    assert entities(hub) == {}
    hub.post(f"/memories/{nurse}/restore")
    assert list(entities(hub)) == [NAME]


def test_erasing_a_speaker_hides_their_people_at_once_and_leaves_the_others(hub):
    hub.observe(messages=[user(f"My sister {NAME} is a nurse.", "Melusine"), user("My father is a baker.", "Tomas")])
    assert NAME.encode() not in hub.request("GET", "/export", subject="ada", speaker="Tomas").getvalue()
    hub.post("/erasures", {"subject": "ada", "speaker": "Melusine"})
    assert list(entities(hub)) == ["My father"]
    run_jobs()
    assert places_holding(NAME) == places_holding("Melusine") == set()
    assert len(rows("memories_entity")) == 1


def test_an_export_carries_entities_and_attributes_to_another_project(hub, other_hub):
    tell(hub)
    content = export(hub)
    assert [one["aliases"] for one in json.loads(content)["inferred"]["entities"]] == [[NAME, "My sister"]]
    for _ in range(2):
        load(other_hub, content)
    run_jobs()
    assert comparable(export(other_hub)) == comparable(content)
    assert values(other_hub) == values(hub)
    assert entities(other_hub)[NAME]["id"] != entities(hub)[NAME]["id"]


def test_a_restore_brings_an_entity_back_without_a_name_that_was_deleted_since(hub, folder):
    tell(hub)
    sister = entities(hub)[NAME]["id"]
    command("backup", folder)
    hub.call("DELETE", f"/memories/{fact_with(hub, 'nurse')['id']}")
    command("restore", folder, "--overwrite")
    assert entities(hub)["My sister"]["id"] == sister
    assert places_holding(NAME) == set()


def test_erasing_the_subject_leaves_no_entity(hub):
    tell(hub)
    hub.post("/erasures", {"subject": "ada"})
    assert entities(hub) == {} and values(hub) == set()
    run_jobs()
    assert places_holding(NAME) == set() and rows("memories_entity") == []
