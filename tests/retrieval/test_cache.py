"""The caches save work, never decide anything, and may fail."""

import pytest
from redis import RedisError

from memories.inference import embedder, reranker
from memories.redis import get_redis
from retrieval import cache
from tests.retrieval.episodes import chat, explained, texts

SAFE = "The safe is behind the mirror."


def cached_keys():
    return {key for pattern in ("memory:*", "query:*") for key in get_redis().keys(pattern)}


def fail(*arguments):
    raise RuntimeError("injected")


def test_a_second_recall_embeds_nothing_and_gives_the_same(hub):
    chat(hub, SAFE)
    first, second = (explained(hub, "Where is the safe?") for _ in range(2))
    assert [(reply["trace"]["cache_hits"], reply["trace"]["cache_lookups"]) for reply in (first, second)] == [
        (0, 2),
        (2, 2),
    ]
    assert "embed" not in second["trace"]["milliseconds"]
    assert first["memories"] == second["memories"] != []


def test_every_key_has_a_lifetime_and_goes_with_any_of_its_subjects(hub):
    chat(hub, SAFE)
    chat(hub, SAFE, subject="bo")
    hub.recall("safe", "bo")
    of_bo = cached_keys()
    hub.recall("safe", ["ada", "bo"])
    assert len(cached_keys()) == 6
    assert all(get_redis().ttl(key) > 0 for key in [*cached_keys(), *get_redis().keys("subject:*")])
    cache.clear_subject(hub.subject().pk)
    assert cached_keys() == of_bo
    cache.clear_all()
    assert cached_keys() == set()


def test_a_pointer_that_disagrees_is_repaired_and_counted(hub):
    memory = hub.state("My desk is on floor 3.", key="desk", at="2025-01-01T00:00:00Z")["memory_id"]
    hub.recall("desk")
    hub.state("My desk is on floor 8.", key="desk", at="2025-02-01T00:00:00Z")
    reply = explained(hub, "desk")
    assert (texts(reply["memories"]), reply["trace"]["pointers_repaired"]) == (["My desk is on floor 8."], 1)
    assert get_redis().get(f"memory:{memory}:current") == b"2"


def test_a_cached_revision_that_is_not_the_stored_one_is_ignored(hub):
    chat(hub, SAFE, "The safe code is on a note.")
    one, other = (f"memory:{memory['id']}:revision:1" for memory in hub.recall("safe"))
    get_redis().set(one, get_redis().get(other))
    assert len(set(texts(hub.recall("safe")))) == 2


def test_a_deleted_memory_is_gone_from_a_warm_cache_and_from_every_door(hub):
    chat(hub, SAFE)
    (memory,) = hub.recall("Where is the safe?")
    assert "mirror" in hub.post("/context", {"subject": "ada", "query": "Where is the safe?"})["context"]
    hub.call("DELETE", f"/memories/{memory['id']}")
    assert cached_keys() == set()
    assert (
        hub.recall("Where is the safe?")
        == hub.recall("Where is the safe?", include_archived=True)
        == hub.memories()
        == []
    )
    assert "mirror" not in str(hub.post("/context", {"subject": "ada", "query": "Where is the safe?"}))
    assert hub.request("GET", f"/memories/{memory['id']}").status_code == 404


def test_with_redis_down_recall_answers_and_says_so(hub, settings, tmp_path):
    chat(hub, SAFE)
    settings.REDIS_URL = f"unix://{tmp_path}/absent"
    reply = explained(hub, "Where is the safe?")
    assert (texts(reply["memories"]), reply["degraded"]) == ([SAFE], ["cache"])
    with pytest.raises(RedisError):
        cache.clear_subject(hub.subject().pk)


@pytest.mark.parametrize("query", ["图书馆", "K204"])
def test_with_the_embedder_down_words_still_find_a_memory(hub, monkeypatch, query):
    chat(hub, "我每周三去青石图书馆还书，卡号K204", "周末去爬山了")
    monkeypatch.setattr(embedder.OnnxEmbedder, "embed_query", fail)
    reply = explained(hub, query)
    assert (texts(reply["memories"]), reply["degraded"]) == (["我每周三去青石图书馆还书，卡号K204"], ["embed"])


def test_with_the_reranker_down_the_fast_ranking_stands(hub, monkeypatch):
    chat(hub, SAFE)
    monkeypatch.setattr(reranker, "_load", fail)
    reply = explained(hub, "Where is the safe?", effort="thorough")
    assert (reply["memories"], reply["degraded"]) == (hub.recall("Where is the safe?"), ["rerank"])
