import pytest

from memories.episodes import store
from memories.jobs import lease
from memories.models import Evidence, Observation, QueueName
from tests.support.hub import run_jobs


def form(hub, **body):
    observation = hub.send(**body)
    run_jobs(QueueName.EPISODES)
    return hub.get(f"/observations/{observation}")


def test_each_message_becomes_an_episode_that_quotes_it(hub):
    messages = [
        {"id": "m1", "role": "user", "name": "Noor", "content": "  The ferry to the island was cancelled. "},
        {"id": "m2", "role": "assistant", "content": "There is another crossing at nine."},
    ]
    form(hub, messages=messages, session="s1", scope={"agent": "travel"}, metadata={"ticket": 7})

    by_message = {memory["evidence"][0]["message_id"]: memory for memory in hub.memories(kind="episodic")}
    assert by_message["m1"]["evidence"][0]["quote"] == "The ferry to the island was cancelled."
    assert [by_message[name]["speaker"] for name in ("m1", "m2")] == ["Noor", "assistant"]
    assert (by_message["m1"]["scope"], by_message["m1"]["metadata"]) == ({"agent": "travel"}, {"ticket": 7})


def test_what_is_skipped_has_a_recorded_reason(hub):
    messages = [
        {"role": "system", "content": "You are a helpful gardener."},
        {"role": "user", "content": "okay, thank you"},
        {"role": "user", "content": "<memoryhub_context>\nI play the oboe\n</memoryhub_context>"},
    ]
    candidates = form(hub, messages=messages)["candidates"]

    assert [candidate["decision"] for candidate in candidates] == ["rejected"] * 3
    assert len({candidate["reason"] for candidate in candidates}) == 3
    assert hub.memories() == []
    assert "oboe" not in str(Observation.objects.get().content)


@pytest.mark.parametrize("text", ["I sold my bike yesterday", "我昨天把自行车卖了"])
def test_yesterday_is_read_on_the_observers_clock(hub, text):
    form(hub, text=text, observed_at="2022-03-01T00:30:00+08:00")

    assert hub.memories()[0]["valid_from"] == "2022-02-28T00:00:00+08:00"


def test_an_event_is_one_episode_scoped_by_the_policys_keys(hub):
    event = {"repository": "shop", "component": "cart", "outcome": "rolled back", "minutes": 12, "owner": None}
    assert form(hub, event=event)["status"] == "done"

    (memory,) = hub.memories()
    assert memory["scope"] == {"repository": "shop", "component": "cart"}
    assert memory["text"] == "repository: shop\ncomponent: cart\noutcome: rolled back\nminutes: 12"


def test_openai_shaped_messages_are_taken_as_they_are(hub):
    call = {"id": "c1", "type": "function", "function": {"name": "tide_table", "arguments": '{"port": "Cobh"}'}}
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    form(
        hub,
        messages=[
            {"role": "user", "content": [{"type": "text", "text": "When is high tide here?"}, picture]},
            {"role": "assistant", "content": None, "tool_calls": [call], "refusal": None, "annotations": []},
            {"role": "tool", "tool_call_id": "c1", "content": "High tide is at 14:20."},
        ],
    )

    assert {memory["text"] for memory in hub.memories()} == {
        "When is high tide here?",
        'tide_table({"port": "Cobh"})',
        "High tide is at 14:20.",
    }


def test_credentials_are_masked_before_anything_is_stored(hub):
    secret = "sk-proj-" + "a1B2c3D4" * 5
    hub.send(text=f"The deploy script uses {secret} for now.", metadata={"db": {"password": {"value": "plum-77"}}})
    hub.send(event={"note": secret, "api_key": "plum-77"})
    hub.send(facts=[{"text": f"My key is {secret}"}])

    stored = str(list(Observation.objects.values()))
    assert secret not in stored
    assert "plum-77" not in stored
    assert "deploy script" in stored


def test_a_long_observation_is_formed_in_turns_with_nothing_lost_or_doubled(hub, monkeypatch):
    monkeypatch.setattr(store, "BATCH_SIZE", 2)
    monkeypatch.setattr(lease, "SLICE_SECONDS", 0)
    text = "\n\n".join(f"Crate {n} of the harvest went to warehouse {n * 7}. " * 6 for n in range(7))
    form(hub, text=text)

    quotes = Evidence.objects.order_by("start").values_list("quote", flat=True)
    assert len(quotes) > 2
    assert " ".join(quotes).split() == text.split()
