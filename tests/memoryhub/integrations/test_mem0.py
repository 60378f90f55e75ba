"""The official mem0 client against a hub of real processes."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from mem0 import AsyncMemoryClient, MemoryClient
from mem0.client.types import AddMemoryOptions, DeleteAllMemoryOptions
from mem0.exceptions import AuthenticationError, MemoryNotFoundError, ValidationError


@pytest.fixture(scope="module")
def client(live_hub, live_key):
    return MemoryClient(live_key, host=live_hub.url)


@pytest.fixture
def keep(client, user):
    def keep(text, **options):
        (memory,) = client.add(text, infer=False, **{"user_id": user} | options)["results"]
        return memory["id"]

    return keep


@pytest.fixture
def held(client, user):
    return lambda **filters: texts(client.get_all(filters=filters or {"user_id": user}))


def texts(reply):
    return [memory["memory"] for memory in reply["results"]]


def test_what_is_added_is_found_straight_away_and_listed_once(client, user, held):
    chat = [
        {"role": "user", "content": "I am allergic to peanuts."},
        {"role": "assistant", "content": "Got it, I will remember your peanut allergy."},
        {"role": "user", "content": "What can I cook tonight?"},
    ]
    added = client.add(chat, user_id=user, metadata={"source": "onboarding"}, timestamp=1_709_285_400)
    assert (added["status"], [memory["event"] for memory in added["results"]]) == ("SUCCEEDED", ["ADD"])
    assert held() == ["I am allergic to peanuts."]

    found = client.search("Do I have any food allergies?", filters={"user_id": user}, top_k=1)["results"]
    assert 0 < found[0].pop("score") <= 1
    assert found == [client.get(added["results"][0]["id"])]
    assert (found[0]["user_id"], found[0]["agent_id"], found[0]["categories"]) == (user, None, ["safety"])
    assert found[0]["metadata"] == {"source": "onboarding"}
    assert datetime.fromisoformat(found[0]["created_at"]).timestamp() == 1_709_285_400


def test_a_statement_of_which_no_fact_is_made_is_still_a_memory(client, user, held):
    client.add("The boiler made a knocking sound on Monday.", user_id=user)
    assert held() == ["The boiler made a knocking sound on Monday."]


def test_a_picture_is_passed_over_and_the_words_beside_it_are_kept(client, user, held):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    client.add([{"role": "user", "content": each} for each in ("I keep bees.", picture)], user_id=user)
    assert held() == ["I keep bees."]


def test_a_memory_is_found_through_the_day_on_which_it_expires(client, user, keep):
    day = (datetime.now(UTC) + timedelta(days=2)).date().isoformat()
    assert client.get(keep("My parking permit is blue.", expiration_date=day))["expiration_date"] == day
    found = client.search("parking permit", filters={"user_id": user}, reference_date=f"{day}T23:00:00Z")
    assert texts(found) == ["My parking permit is blue."]


def test_an_add_that_does_not_wait_is_polled_by_its_event(client, user, live_hub, live_key):
    added = client.add("I keep bees.", AddMemoryOptions(filters={"user_id": user}), async_mode=True)
    assert added["status"] == "PENDING"
    live_hub.settle(live_key)
    event = client.client.get(f"/v1/event/{added['event_id']}/").json()
    assert (event["status"], texts(event)) == ("SUCCEEDED", ["I keep bees."])


def test_an_update_has_a_history_and_a_deletion_leaves_no_words(client, user, held):
    (memory,) = client.add("I live in Ghent.", user_id=user)["results"]
    updated = client.update(memory["id"], text="I live in Braga.")
    assert updated["updated_at"] > memory["updated_at"]
    assert held() == texts(client.search("Where do I live?", filters={"user_id": user})) == ["I live in Braga."]
    assert [(step["event"], step["old_memory"], step["new_memory"]) for step in client.history(memory["id"])] == [
        ("ADD", None, "I live in Ghent."),
        ("UPDATE", "I live in Ghent.", "I live in Braga."),
    ]

    client.delete(memory["id"])
    assert held() == texts(client.search("Where do I live?", filters={"user_id": user})) == []
    assert [(step["event"], step["old_memory"]) for step in client.history(memory["id"])] == [("DELETE", None)]
    with pytest.raises(MemoryNotFoundError):
        client.get(memory["id"])


def test_an_update_whose_metadata_names_another_user_does_not_change_the_owner(client, user, keep, held):
    memory = keep("Likes green tea")
    updated = client.update(memory, metadata={"user_id": f"not-{user}", "agent_id": user})
    assert (updated["user_id"], updated["agent_id"], updated["metadata"]["user_id"]) == (user, None, f"not-{user}")
    assert (held(), held(user_id=f"not-{user}"), held(agent_id=user)) == (["Likes green tea"], [], [])
    with pytest.raises(ValidationError, match="user_id"):
        client.update(memory, text="Likes black tea", user_id=f"not-{user}")


def test_a_batch_changes_all_of_its_memories_or_none(client, keep, held):
    tea, boat = keep("Likes green tea"), keep("Owns a red canoe")
    unknown = {"memory_id": "00000000-0000-4000-8000-000000000000", "text": "Nothing"}
    for call in (client.batch_update, client.batch_delete):
        with pytest.raises(MemoryNotFoundError):
            call([{"memory_id": tea, "text": "Likes coffee"}, unknown])
    assert held() == ["Likes green tea", "Owns a red canoe"]

    client.batch_update([{"memory_id": tea, "text": "Likes coffee"}, {"memory_id": boat, "text": "Owns a kayak"}])
    assert held() == ["Likes coffee", "Owns a kayak"]
    client.batch_delete([{"memory_id": tea}, {"memory_id": boat}])
    assert held() == []


def test_feedback_is_a_verdict_on_the_latest_search(client, user, keep, live_hub):
    memory = keep("Likes green tea")
    client.search("What tea do they like?", filters={"user_id": user})
    reply = client.feedback(memory, "negative", "Out of date")
    assert (reply["id"], reply["feedback"], reply["feedback_reason"]) == (memory, "NEGATIVE", "Out of date")
    with live_hub.database() as database:
        verdicts = database.execute("SELECT relevant[1] FROM retrieval_loggedrecall WHERE memory_ids[1] = %s", [memory])
        assert verdicts.fetchall() == [(False,)]


def test_delete_all_takes_what_matches_every_id_and_nothing_else(client, user, keep, held):
    other, agent = f"not-{user}", f"agent-{user}"
    keep("Likes green tea")
    keep("Owns a red canoe", agent_id=agent, run_id="1")
    client.update(keep("Owns a red canoe", agent_id=agent, run_id="2"), text="Owns a blue canoe")
    keep("Plays the oboe", user_id=other, agent_id=agent, run_id="2")
    keep("Answers in French", user_id=None, agent_id=agent)

    client.delete_all(user_id=user, run_id="2")
    assert (held(), held(user_id=other)) == (["Likes green tea", "Owns a red canoe"], ["Plays the oboe"])
    client.delete_all(DeleteAllMemoryOptions(filters={"user_id": other}))
    assert (held(user_id=other), held(agent_id=agent)) == ([], ["Answers in French"])
    client.delete_users(agent_id=agent)
    assert (held(), held(agent_id=agent)) == (["Likes green tea", "Owns a red canoe"], [])
    client.delete_all(user_id=user, agent_id=agent)
    assert held() == ["Likes green tea"]


def test_a_deletion_whose_scope_is_unclear_deletes_nothing(client, user, keep, held):
    keep("Likes green tea")
    for scope in [
        {},
        {"user_id": ""},
        {"user_id": "*"},
        {"user_id": ["someone", user]},
        {"user_id": user, "agent_id": ""},
        {"user_id": user, "metadata": {"source": "x"}},
        {"user_id": user, "filters": {}},
        {"user_id": user, "filters": "None"},
        {"user_id": user, "filters": {"user_id": "someone"}},
        {"filters": {"user_id": user, "run_id": None}},
        {"filters": {"OR": [{"user_id": user}]}},
        {"filters": {"user_id": {"ne": "someone"}}},
        {"filters": "{'user_id': "},
    ]:
        with pytest.raises(ValidationError):
            client.delete_all(**scope)
    assert held() == ["Likes green tea"]


def test_users_are_listed_and_deleted_by_their_exact_names_within_the_project(live_hub, keep, held):
    keep("Likes green tea")
    client = MemoryClient(live_hub.create_key("mem0-reset"), host=live_hub.url)
    client.add("Plays the oboe", user_id="a/b@c.d", agent_id="tutor", infer=False)
    client.add("Keeps bees", user_id="a", run_id="第1次", infer=False)

    def entities():
        return [(entity["type"], entity["name"]) for entity in client.users()["results"]]

    assert entities() == [("user", "a"), ("user", "a/b@c.d"), ("agent", "tutor"), ("run", "第1次")]
    client.delete_users(user_id="a/b@c.d")
    assert entities() == [("user", "a"), ("run", "第1次")]
    client.reset()
    assert (entities(), held()) == ([], ["Likes green tea"])


def test_what_is_not_supported_is_refused_by_name(client, user):
    with pytest.raises(ValidationError, match="structured_data_schema: MemoryHub does not support"):
        client.add("I keep bees.", user_id=user, structured_data_schema={"type": "object"})
    with pytest.raises(ValidationError, match="give at least one of user_id"):
        client.add("I keep bees.")
    with pytest.raises(MemoryNotFoundError, match="does not support"):
        client.get_summary()


def test_custom_categories_and_instructions_are_the_projects_topics_and_instructions(live_hub, client, user):
    categories = [{"footwear": "The size and kind of shoes that the user wears"}]
    key = live_hub.create_key("mem0-topics", "read,write,configure")
    owner = MemoryClient(key, host=live_hub.url)
    owner.project.update(custom_categories=categories, custom_instructions="We sell shoes.")
    assert owner.project.get(fields=["custom_categories"]) == {"custom_categories": categories}
    with live_hub.client(key) as api:
        assert api.get("/policy").json()["instructions"] == "We sell shoes."

    added = owner.add(
        [{"role": "user", "content": text} for text in ("I wear size 44 shoes.", "I keep bees.")], user_id=user
    )
    assert added["results"][0]["categories"] == ["footwear"] != added["results"][1]["categories"]
    assert texts(owner.get_all(filters={"user_id": user}, categories=["footwear"])) == ["I wear size 44 shoes."]

    with pytest.raises(ValidationError, match="decay: MemoryHub does not support"):
        owner.project.update(decay=True)
    with pytest.raises(AuthenticationError, match="configure"):
        client.project.update(custom_instructions="Keep everything.")


def test_the_categories_of_one_add_hold_for_it_alone(client, user):
    options = {"custom_categories": [{"footwear": "The size and kind of shoes that the user wears"}]}
    (own,) = client.add("I wear size 44 shoes.", user_id=user, custom_instructions="Only shoes", **options)["results"]
    (other,) = client.add("I wear size 44 shoes.", user_id=f"not-{user}")["results"]
    assert own["categories"] == ["footwear"] != other["categories"]


def test_a_wrong_key_is_refused_by_the_constructor(live_hub):
    with pytest.raises(ValueError, match="unknown or revoked"):
        MemoryClient("mh_wrong", host=live_hub.url)


def test_the_async_client_works_too(live_hub, live_key, user):
    async def use():
        async with AsyncMemoryClient(live_key, host=live_hub.url) as client:
            await client.add("我对核桃过敏。", user_id=user)
            (memory,) = (await client.search("过敏", filters={"user_id": user}))["results"]
            await client.update(memory["id"], text="我对鸡蛋过敏。")
            listed = await client.get_all(filters={"user_id": user})
            await client.delete_all(user_id=user)
            return texts(listed), texts(await client.get_all(filters={"user_id": user}))

    assert asyncio.run(use()) == (["我对鸡蛋过敏。"], [])
