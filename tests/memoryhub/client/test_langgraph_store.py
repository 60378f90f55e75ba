"""The store, held against LangGraph's own."""

import asyncio

import httpx
import pytest
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import BaseStore, GetOp, InvalidNamespaceError, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from memoryhub_client import MemoryHub, MemoryHubError
from memoryhub_client.langgraph import MemoryHubStore

PUTS = [
    (("ada",), "plain", {"text": "I am allergic to celery."}),
    (("ada",), "plain", {"text": "I am allergic to walnuts."}),
    (("ada",), "braces", {"text": '{"a": 1}'}),
    (("ada", "notes"), "plain", {"text": "two\nlines "}),
    (("ada", "notes"), "empty", {}),
    (("ada", "notes"), "long", {"text": "The kiln is cold. " * 500}),
    (("ada", "recipes"), "sunday", {"dish": "南瓜汤", "servings": 4, "tags": ["hot"], "by": {"name": "Ana"}}),
    (("ada", "recipes"), "monday", {"dish": "rice", "servings": 1}),
    (("ada", "recipes"), "monday", {"dish": "rice", "servings": 2}),
    (("ada", "recipes"), "monday", {"dish": "rice", "servings": 1}),
    (("ada", "recipes", "old"), "twin", {"dish": "rice", "servings": 1}),
    (("ada", "recipes", "old"), "back", {"dish": "rice", "servings": 1}),
    (("ada", "recipes", "old"), "back", None),
    (("ada", "recipes", "old"), "back", {"dish": "rice", "servings": 1}),
    (("ada", "recipes2"), "gone", {"dish": "stew"}),
    (("ada", "recipes2"), "gone", None),
    (("ada", "recipes2"), "never", None),
    (("bob", "recipes"), "sunday", {"dish": "stew", "servings": 6}),
]
SEARCHES = [
    ((), None),
    (("ada",), None),
    (("ada", "recipes"), None),
    (("ada", "recipes"), {"servings": {"$gt": 1}}),
    (("ada", "recipes"), {"servings": {"$gte": 1, "$lt": 4}, "dish": {"$ne": "stew"}}),
    (("ada",), {"by": {"name": "Ana"}, "tags": ["hot"]}),
    (("cy",), None),
]
LISTINGS = [{}, {"prefix": ("ada",), "max_depth": 2}, {"prefix": ("*", "recipes")}, {"suffix": ("old",)}, {"offset": 3}]


@pytest.fixture
def store(memoryhub):
    return MemoryHubStore(memoryhub)


def shown(*items):
    return sorted(((item.namespace, item.key, item.value) for item in items if item), key=lambda each: each[:2])


def test_it_answers_as_langgraphs_own_store_does(live_hub):
    ours, theirs = MemoryHubStore(MemoryHub(live_hub.url, live_hub.create_key("store"))), InMemoryStore()

    for namespace, key, value in PUTS:
        for store in (ours, theirs):
            store.delete(namespace, key) if value is None else store.put(namespace, key, value)
        assert shown(ours.get(namespace, key)) == shown(theirs.get(namespace, key)), (namespace, key)
    for prefix, wanted in SEARCHES:
        found, expected = (shown(*store.search(prefix, filter=wanted, limit=20)) for store in (ours, theirs))
        assert found == expected, (prefix, wanted)
    # LangGraph's own goes on listing a namespace that was emptied.
    ours.put(("ada", "recipes2"), "kept", {})
    for options in LISTINGS:
        assert ours.list_namespaces(**options) == sorted(theirs.list_namespaces(**options)), options
    pages = [ours.search(("ada",), limit=3, offset=offset) for offset in (0, 3, 6, 9)]
    assert [item for page in pages for item in page] == ours.search(("ada",), limit=20)


def test_a_query_ranks_within_the_namespace_and_the_filter(store, user):
    store.put((user, "pets"), "cat", {"note": "My cat Miso eats salmon.", "year": 2024})
    store.put((user, "pets"), "dog", {"note": "My dog Pixel eats beef.", "year": 2020})
    store.put((user, "work"), "desk", {"note": "The office cat eats anything.", "year": 2024})

    def keys(**options):
        return [item.key for item in store.search((user, "pets"), query="What does my cat eat?", **options)]

    assert (keys(limit=1), "desk" in keys()) == (["cat"], False)
    assert keys(limit=1, filter={"year": {"$lt": 2022}}) == ["dog"]


def test_a_fact_from_a_chat_is_found_edited_and_deleted_under_its_id(store, memoryhub, user):
    memoryhub.observe(user, messages=[{"role": "user", "content": "I am allergic to celery."}], wait=60)

    (found,) = store.search((user,), query="allergies")
    assert (found.namespace, found.value, found.score > 0) == ((user,), {"text": "I am allergic to celery."}, True)
    assert store.get((f"not-{user}",), found.key) is None
    store.put((user,), found.key, {"text": "I am allergic to walnuts."})
    assert [item.value for item in store.search((user,))] == [{"text": "I am allergic to walnuts."}]
    store.delete((user,), found.key)
    assert store.search((user,)) == []


def test_the_hubs_own_rules_hold_for_an_item(store, memoryhub, user):
    for key in ("pinned", "forgotten"):
        store.put((user,), key, {"colour": "green"})
    pinned, forgotten = memoryhub.iter_memories(subject=user)
    memoryhub.edit_memory(pinned.id, pinned=True)
    memoryhub.forget_memory(forgotten.id)

    with pytest.raises(MemoryHubError, match="contradiction"):
        store.put((user,), "pinned", {"colour": "red"})
    assert store.get((user,), "pinned").value == {"colour": "green"}
    assert store.get((user,), "forgotten") is None


@pytest.mark.parametrize("label", ["recipes.old", ""])
def test_a_batch_cannot_reach_another_namespace_through_a_label(label):
    store = MemoryHubStore(MemoryHub(api_key="mh_key", transport=httpx.MockTransport(pytest.fail)))
    place = ("ada", label)

    for op in (PutOp(place, "soup", {}), PutOp(place, "soup", None), GetOp(place, "soup"), SearchOp(place)):
        with pytest.raises(InvalidNamespaceError):
            store.batch([op])


def test_an_async_graph_uses_it(store, user):
    async def count(state, *, store: BaseStore):
        await store.aput((user, "counters"), "turns", {"count": 1})
        return {"messages": [str((await store.aget((user, "counters"), "turns")).value)]}

    graph = StateGraph(MessagesState).add_node(count).add_edge(START, "count").compile(store=store)
    assert asyncio.run(graph.ainvoke({"messages": []}))["messages"][0].text == "{'count': 1}"
