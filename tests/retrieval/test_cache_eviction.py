"""Whatever Redis has evicted, clearing a subject leaves nothing of it."""

import pytest

from memories.redis import get_redis
from retrieval.cache import clear_subject
from tests.support.episodes import chat
from tests.support.full_redis import redis_at_its_limit

MARKER = "Zorblax"


def in_redis():
    return {f"redis {key}" for key in get_redis().keys("subject:*")}


@pytest.fixture
def warm(hub):
    chat(hub, *(f"The {MARKER} crate is in the {place}." for place in ("attic", "barn", "cellar")))

    def warm():
        assert hub.recall(f"Where is the {MARKER} crate?") and in_redis()

    return warm


def test_clearing_needs_no_key_that_redis_may_evict(hub, warm):
    redis, before = get_redis(), set(get_redis().keys())
    warm()
    for evicted in set(redis.keys()) - before:
        warm()
        redis.delete(evicted)
        clear_subject(hub.subject().pk)
        assert in_redis() == set(), evicted


@pytest.mark.parametrize("policy", ["volatile-lru", "allkeys-lru"])
def test_a_full_redis_that_evicts_what_recalls_do_not_read_is_cleared_whole(hub, warm, policy):
    redis = get_redis()
    with redis_at_its_limit(policy) as evict:
        evict()
        warm()
        holders = in_redis()
        for key in redis.keys("*"):
            if f"redis {key}" not in holders and (value := redis.dump(key)):
                idle = 60 if key.startswith(b"filler") else 600
                redis.restore(key, max(redis.pttl(key), 0), value, replace=True, idletime=idle)
        for _ in range(25):
            evict()
            # Redis only samples for the least used key, so it may take the subject's too.
            if not in_redis():
                warm()
        clear_subject(hub.subject().pk)
        assert in_redis() == set()


def test_a_redis_that_refuses_writes_is_still_cleared(hub, warm):
    warm()
    with redis_at_its_limit("noeviction"):
        get_redis().config_set("maxmemory", 1)
        clear_subject(hub.subject().pk)
    assert in_redis() == set()
