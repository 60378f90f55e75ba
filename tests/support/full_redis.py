"""The tests' Redis at its memory limit."""

from contextlib import contextmanager

from memories.redis import get_redis

FILLER = b"-" * 2000


@contextmanager
def redis_at_its_limit(policy="volatile-lru"):
    """Gives a function that writes until one more key has been evicted. Until then there is 1 MB of room."""
    redis = get_redis()
    before = redis.config_get("maxmemory", "maxmemory-policy")
    written = 0

    def evict():
        nonlocal written
        evicted = redis.info("stats")["evicted_keys"]
        while redis.info("stats")["evicted_keys"] == evicted:
            with redis.pipeline(transaction=False) as pipeline:
                for written in range(written + 1, written + 11):  # noqa: B020
                    pipeline.set(f"filler:{written}", FILLER, ex=3600)
                pipeline.execute()

    redis.config_set("maxmemory-policy", policy, "maxmemory", redis.info("memory")["used_memory"] + 1024**2)
    try:
        yield evict
    finally:
        for name, value in before.items():
            redis.config_set(name, value)
        for key in redis.scan_iter("filler:*", count=1000):
            redis.unlink(key)
