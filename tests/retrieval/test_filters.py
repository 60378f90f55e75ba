"""Which memories a recall may return at all."""

import pytest
from django.db import connection
from django.utils import timezone

from memories.models import Entry, Family, Revision, Vector
from memories.search import index
from tests.support.episodes import chat, texts

JAN, MAR, JUN = (f"2025-{month:02}-01T00:00:00Z" for month in (1, 3, 6))


def archive(hub):
    families = Family.objects.filter(subject=hub.subject())
    families.update(archived_at=timezone.now())
    index.remove(families.values_list("pk", flat=True))


def test_subjects_and_projects_are_kept_apart(hub, other_hub):
    chat(hub, "My bike is red.", subject="lee_a")
    chat(hub, "My bike is blue.", subject="leeXa")
    chat(other_hub, "My bike is green.", subject="lee_a")
    assert texts(hub.recall("bike", "lee_a")) == ["My bike is red."]
    assert sorted(texts(hub.recall("bike", ["lee_a", "leeXa", "nobody"]))) == ["My bike is blue.", "My bike is red."]
    assert hub.recall("bike", "nobody") == []


def test_a_scope_admits_what_agrees_or_is_silent_and_prefers_the_exact(hub):
    for scope in ({}, {"repository": "shop"}, {"repository": "blog"}, {"repository": "shop", "component": "cart"}):
        chat(hub, "Run the linter before merging.", scope=scope)
    found = hub.recall("linter", scope={"repository": "shop"})
    assert [memory["scope"] for memory in found] == [
        {"repository": "shop"},
        {"repository": "shop", "component": "cart"},
        {},
    ]


def test_kinds_and_types_narrow(hub):
    chat(hub, "We drank tea on the ferry.")
    hub.state("I prefer black tea.", type="preference")
    hub.state("Tea is served at four.", type="house rule")
    assert texts(hub.recall("tea", kinds=["episodic"])) == ["We drank tea on the ferry."]
    assert len(hub.recall("tea", kinds=["semantic"])) == 2
    assert texts(hub.recall("tea", types=["house rule"])) == ["Tea is served at four."]


def test_as_of_gives_the_revision_that_held_then_with_its_interval(hub):
    hub.state("I work at Fenwick Dairy.", key="employer", at=JAN)
    hub.state("I work at Osprey Print.", key="employer", at=JUN)
    (then,) = hub.recall("Where do I work?", as_of=MAR)
    assert (then["text"], then["revision"], then["status"]) == ("I work at Fenwick Dairy.", 1, "active")
    assert (then["valid_from"], then["valid_until"]) == (JAN, JUN)
    assert texts(hub.recall("Where do I work?")) == ["I work at Osprey Print."]
    assert hub.recall("Where do I work?", as_of="2024-01-01T00:00:00Z") == []


def test_now_hides_no_later_episode_and_as_of_does(hub):
    chat(hub, "I bought a kayak in 2020.", at=JUN)
    assert len(hub.recall("kayak", now=MAR)) == 1
    assert hub.recall("kayak", as_of=MAR) == []


def test_a_fact_expires_with_no_maintenance(hub):
    hub.state("My parking permit is valid.", at=JAN, valid_until=MAR)
    assert len(hub.recall("parking permit", now="2025-02-28T23:59:59Z")) == 1
    assert hub.recall("parking permit", now=MAR) == []


@pytest.mark.parametrize("state", ["deleting", "stale", "silenced", "forgotten_at", "merged_into"])
def test_a_withheld_memory_is_not_returned_even_from_a_warm_cache_or_the_archive(hub, state):
    chat(hub, "The safe is behind the mirror.", "Lunch is at noon.")
    memory = hub.recall("Where is the safe?")[0]
    value = {"forgotten_at": timezone.now(), "merged_into": Family.objects.exclude(pk=memory["id"]).get()}
    Family.objects.filter(pk=memory["id"]).update(**{state: value.get(state, True)})
    assert memory["text"] not in texts(hub.recall("Where is the safe?"))
    archive(hub)
    assert memory["text"] not in texts(hub.recall("Where is the safe?", include_archived=True))


def test_archived_memories_come_back_only_when_asked_for(hub):
    chat(hub, "I used to sail a dinghy.", at=JUN, scope={"agent": "coach"})
    archive(hub)
    chat(hub, "Boats make me seasick.")
    assert texts(hub.recall("帆船")) == ["Boats make me seasick."]
    found = hub.recall("Did I ever go sailing?", include_archived=True)[0]
    assert (found["text"], found["status"]) == ("I used to sail a dinghy.", "archived")
    for narrower in ({"scope": {"agent": "chef"}}, {"as_of": MAR}, {"kinds": ["semantic"]}):
        assert found["text"] not in texts(hub.recall("Did I ever go sailing?", include_archived=True, **narrower))


def test_a_small_subject_is_unaffected_by_a_huge_one_like_it(hub):
    chat(hub, *(f"Invoice {number} was paid by bank transfer." for number in range(12)))
    alone = hub.recall("Which invoice was paid by transfer?", limit=20)

    chat(hub, "Invoice 7 was paid by bank transfer.", subject="crowd")
    crowd = hub.subject("crowd").pk
    new_id = "md5({}::text || n)::uuid".format
    changes = {
        Family: {"id": new_id("id"), "current_revision_id": new_id("current_revision_id")},
        Revision: {"id": new_id("id"), "family_id": new_id("family_id")},
        Entry: {"id": "-n", "family_id": new_id("family_id"), "revision_id": new_id("revision_id")},
        Vector: {"id": "-n", "entry_id": "-n"},
    }
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")  # no check of each foreign key
        for model, changed in changes.items():
            table, columns = model._meta.db_table, [f'"{field.column}"' for field in model._meta.concrete_fields]
            values = ", ".join(changed.get(column.strip('"'), column) for column in columns)
            cursor.execute(
                f"""INSERT INTO {table} ({", ".join(columns)})
                SELECT {values} FROM {table}, generate_series(1, 20000) n WHERE subject_id = {crowd}"""
            )

    assert Vector.objects.filter(subject=crowd).count() > 20_000
    assert len(alone) == 12
    assert hub.recall("Which invoice was paid by transfer?", limit=20) == alone
