from datetime import timedelta

import pytest
from django.utils import timezone

from lifecycle import batches
from lifecycle.maintenance.compact import covers
from memories.jobs import lease
from memories.models import Candidate, Entry, Family, Job, Observation, Transition
from memories.resolution.relations.classifiers import get_classifier
from retrieval.models import LoggedRecall
from tests.support.maintenance import leave_idle, maintain, set_policy
from tests.support.story import TRIP


def days_ago(days):
    return timezone.now() - timedelta(days=days)


def texts(memories):
    return [memory["text"] for memory in memories]


def test_a_stated_end_is_honoured_at_once_and_recorded_once(hub):
    hub.state("The parking permit is valid.", at="2024-01-01T00:00:00Z", valid_until="2024-06-01T00:00:00Z")

    assert texts(hub.recall("parking permit", now="2024-05-01T00:00:00Z")) == ["The parking permit is valid."]
    assert hub.recall("parking permit") == []
    maintain()
    maintain()
    assert hub.facts()[0]["status"] == "expired"
    assert list(Transition.objects.values_list("action", "actor")) == [("expired", "maintenance")]


def test_only_passing_types_have_a_lifetime_and_the_policy_can_change_it(hub):
    hub.state("I am on a diet.", type="state", at=days_ago(100).isoformat())
    hub.state("I am allergic to wasps.", type="safety", at=days_ago(4000).isoformat())
    assert [fact["status"] for fact in hub.facts()] == ["expired", "active"]

    set_policy(hub, lifecycle={"lifetime_days": {"state": 200}})
    maintain()
    assert [fact["status"] for fact in hub.facts()] == ["active", "active"]


def test_idle_memories_of_low_value_leave_the_search_tables_and_can_return(hub, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_SIZE", 1)
    monkeypatch.setattr(lease, "SLICE_SECONDS", 0)
    hub.observe(event={"note": "The kiln cracked overnight."})
    weak = hub.state("I own a canoe.", type="profile")["memory_id"]
    hub.state("I take warfarin.", type="safety")
    hub.say("My name is Ada.")
    hub.call("PATCH", f"/memories/{hub.state('I play bridge.')['memory_id']}", {"pinned": True})
    for session in ("a", "b", "c"):
        hub.state("I live in Tartu.", session=session)
    leave_idle(400)
    maintain()

    assert texts(hub.memories(status="archived")) == ["note: The kiln cracked overnight.", "I own a canoe."]
    assert not Entry.objects.filter(family=weak).exists()
    assert "I own a canoe." not in texts(hub.recall("canoe"))
    assert hub.recall("canoe", include_archived=True)[0]["status"] == "archived"

    hub.post(f"/memories/{weak}/restore")
    maintain()
    assert texts(hub.recall("canoe"))[0] == "I own a canoe."


def test_neither_old_history_nor_a_memory_in_use_is_idle(hub):
    hub.observe(event={"note": "The kiln cracked overnight."})
    leave_idle(400)
    hub.recall("kiln")
    hub.observe(event={"note": "We sailed to Visby."}, observed_at="2011-07-01T00:00:00Z")
    maintain()

    assert hub.memories(status="archived") == []


@pytest.mark.parametrize(
    ("keeper", "lesser", "expected"),
    [
        ("I really enjoy long walks on the beach.", "I enjoy walks on the beach.", True),
        ("My mailbox is number 52.", "My mailbox is number 25.", False),
        ("My dentist is called Anna.", "My dentist is called Hanna.", False),
        ("I do not enjoy walks on the beach.", "I enjoy walks on the beach.", False),
        ("我的学号是8352。", "我的学号是8325。", False),
        ("我不喜欢在海边散步。", "我喜欢在海边散步。", False),
    ],
)
def test_compaction_never_crosses_a_number_a_name_or_a_negation(keeper, lesser, expected):
    assert covers(keeper, lesser, get_classifier()) is expected


def test_compaction_keeps_the_most_informative_fact_and_all_the_evidence(hub):
    said = ["I enjoy walks on the beach.", "I enjoy long walks on the beach."]
    # Scopes keep them apart at admission, as a crowd of closer neighbours would.
    lesser, keeper = (hub.state(text, session=text, scope={"shelf": text})["memory_id"] for text in said)
    Family.objects.update(scope={})
    maintain()

    (kept,) = hub.facts(status="active")
    assert (kept["id"], [row["quote"] for row in kept["evidence"]]) == (keeper, said)
    assert hub.family(lesser).merged_into_id == hub.family(keeper).pk


def test_retention_leaves_a_stub_and_the_memories(hub):
    set_policy(hub, retention={"observation_days": 10})
    old = hub.say("okay, thank you", "I keep bees on the roof.")["id"]
    hub.recall("bees")
    Observation.objects.update(received_at=days_ago(11))
    LoggedRecall.objects.update(created_at=days_ago(31))
    Job.objects.update(finished_at=days_ago(8))
    recent = hub.say("The hives swarmed in May.", at="2001-01-01T00:00:00Z")["id"]
    maintain()

    assert [bool(Observation.objects.get(pk=pk).content) for pk in (old, recent)] == [False, True]
    assert not Candidate.objects.filter(observation=old).exists()
    assert not Job.objects.filter(observation=old).exists()
    assert not LoggedRecall.objects.exists()
    assert hub.recall("bees")[0]["evidence"][0]["quote"] == "I keep bees on the roof."
    assert hub.get(f"/observations/{old}")["status"] == "done"


def test_forgetting_a_fact_silences_the_episode_that_states_it(hub):
    hub.say("I keep bees on the roof.")
    (fact,), (episode,) = hub.facts(), hub.memories(kind="episodic")

    assert hub.post(f"/memories/{fact['id']}/forget", {"reason": "Asked to"})["status"] == "forgotten"
    assert hub.recall("bees") == []
    assert "bees" not in hub.post("/context", {"subject": "ada", "query": "What is on my roof?"})["context"]
    assert hub.request("POST", f"/memories/{episode['id']}/restore").status_code == 409

    hub.post(f"/memories/{fact['id']}/restore")
    assert [memory["status"] for memory in hub.memories()] == ["active", "active"]
    assert list(Transition.objects.order_by("pk").values_list("action", "reason")) == [
        ("forgotten", "Asked to"),
        ("restored", ""),
    ]


def test_restoring_a_keyed_fact_beside_a_newer_value_opens_a_review(hub):
    basic = hub.state("The plan is Basic.", key="plan")["memory_id"]
    hub.post(f"/memories/{basic}/forget")
    hub.state("The plan is Pro.", key="plan")
    hub.post(f"/memories/{basic}/restore")

    assert [fact["status"] for fact in hub.facts()] == ["disputed", "disputed"]


def test_forgetting_reaches_each_place_in_a_message_that_states_the_fact(hub):
    hub.say(f"I keep bees.\n\n{' '.join(TRIP[:3])}\n\nBy the way, I keep bees.")
    hub.post(f"/memories/{hub.facts()[0]['id']}/forget")

    assert "bees" not in str(texts(hub.recall("Do I keep bees?")))
