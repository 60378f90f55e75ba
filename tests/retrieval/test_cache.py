"""The caches save work, never decide anything, and may fail."""

from datetime import UTC, datetime

import pytest
from redis import RedisError

from memories.database.cluster import has_citus
from memories.inference import embedder, reranker
from memories.models import Entry, Family
from memories.redis import get_redis
from retrieval import cache
from retrieval.recall import search
from retrieval.results import repeat
from retrieval.trace import Stage
from retrieval.types import RecallRequest
from tests.support.episodes import chat, explained, texts
from tests.support.traces import cached_fields, places_holding

SAFE = "The safe is behind the mirror."


def fail(*arguments):
    raise RuntimeError("injected")


def test_a_second_recall_embeds_nothing_and_gives_the_same(hub):
    chat(hub, SAFE)
    first, second = (explained(hub, "Where is the safe?") for _ in range(2))
    assert [(reply["trace"]["cache_hits"], reply["trace"]["cache_lookups"]) for reply in (first, second)] == [
        (0, 1),
        (1, 1),
    ]
    assert "embed" not in second["trace"]["milliseconds"]
    assert first["memories"] == second["memories"] != []


def test_every_key_has_a_lifetime_and_goes_with_any_of_its_subjects(hub):
    chat(hub, SAFE)
    chat(hub, SAFE, subject="bo")
    hub.recall("safe", "bo")
    of_bo = cached_fields()
    hub.recall("mirror", ["ada", "bo"])
    assert cached_fields() == of_bo
    hub.recall("mirror")
    assert len(cached_fields()) == 4
    assert all(get_redis().ttl(key) > 0 for key in get_redis().keys("subject:*"))
    cache.clear_subject(hub.subject().pk)
    assert cached_fields() == of_bo
    cache.clear_all()
    assert cached_fields() == set()


def test_later_recalls_do_not_prolong_the_life_of_what_is_cached(hub):
    chat(hub, SAFE)
    hub.recall("safe")
    key = cache.subject_key(hub.subject().pk)
    assert get_redis().expire(key, 100)
    hub.recall("mirror")
    assert 0 < get_redis().ttl(key) <= 100


def test_a_subject_whose_cache_is_full_starts_afresh(hub, monkeypatch):
    chat(hub, SAFE)
    monkeypatch.setattr(cache, "MAX_FIELDS", 4)
    for number in range(8):
        assert texts(hub.recall(f"Where is safe {number}?")) == [SAFE]
    assert 0 < len(cached_fields()) <= 4


def searched(hub, query="Where is the safe?", **options):
    found = search(hub.project, RecallRequest(subject="ada", query=query, **options))
    return [memory.text for memory in found.memories], Stage.RANK in found.trace.milliseconds


def test_a_repeated_request_only_reads_its_subject_and_loads_its_memories(hub, django_assert_num_queries):
    chat(hub, SAFE)
    first = hub.recall("Where is the safe?")
    # A cluster looks up the subject's id first.
    with django_assert_num_queries(2 + has_citus()):
        assert searched(hub) == ([SAFE], False)
    assert hub.recall("Where is the safe?") == first
    assert searched(hub, limit=3) == searched(hub, explain=True) == ([SAFE], True)
    assert [place for place in places_holding("mirror") if place.startswith("redis")] == []


@pytest.mark.parametrize("change", ["episode", "fact", "forgetting", "feedback", "policy", "time"])
def test_a_change_has_the_next_request_ranked_again(hub, monkeypatch, change):
    chat(hub, SAFE)
    reply = hub.post("/recall", {"subject": "ada", "query": "Where is the safe?"})
    memory = reply["memories"][0]["id"]
    assert searched(hub) == ([SAFE], False)
    {
        "episode": lambda: chat(hub, "The safe is empty."),
        "fact": lambda: hub.state("I own a safe."),
        "forgetting": lambda: hub.post(f"/memories/{memory}/forget"),
        "feedback": lambda: hub.post(f"/recalls/{reply['recall_id']}/feedback", {"used": [memory]}),
        "policy": lambda: setattr(hub.project, "policy_overrides", {"ranking": {"floor": 0.02}}),
        "time": lambda: monkeypatch.setattr(repeat, "REUSED_SECONDS", 0),
    }[change]()
    assert searched(hub) != ([SAFE], False)


@pytest.mark.parametrize("state", [{"deleting": True}, {"valid_until": datetime(2025, 6, 1, tzinfo=UTC)}])
def test_postgresql_overrules_a_cached_ranking_even_if_the_subject_seems_unchanged(hub, state):
    chat(hub, SAFE, at="2025-01-01T00:00:00Z")
    assert searched(hub) == ([SAFE], True)
    Family.objects.update(**state)
    Entry.objects.update(valid_until=state.get("valid_until"))
    assert searched(hub)[0] == []


def test_a_deleted_memory_is_gone_from_a_warm_cache_and_from_every_entry_point(hub):
    chat(hub, SAFE)
    (memory,) = hub.recall("Where is the safe?")
    assert "mirror" in hub.post("/context", {"subject": "ada", "query": "Where is the safe?"})["context"]
    hub.call("DELETE", f"/memories/{memory['id']}")
    assert cached_fields() == set()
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
