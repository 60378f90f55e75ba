"""Query vectors and rankings in Redis. PostgreSQL says what is current and allowed; this only saves work.

All that is cached for a subject is one hash. Redis evicts it whole or not at all, so clearing needs no index of keys.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from redis import RedisError
from redis.client import Pipeline

from memories.redis import get_redis
from retrieval.trace import Stage, Trace

LIFETIME_SECONDS = 15 * 60
# A fuller hash starts afresh, so that one busy subject cannot fill Redis.
MAX_FIELDS = 4000

# Atomic, so that no hash is without a lifetime. That runs from its first field, so no field is kept longer.
_STORE = """
    if redis.call('HLEN', KEYS[1]) >= tonumber(ARGV[2]) then redis.call('UNLINK', KEYS[1]) end
    for i = 3, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
    if redis.call('TTL', KEYS[1]) < 0 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end
"""


def subject_key(subject_id: int | str) -> str:
    return f"subject:{subject_id}:cache"


def vector_key(model: str, passages: object) -> str:
    return f"query:{_digest((model, passages))}"


def ranking_key(inputs: object) -> str:
    return f"ranking:{_digest(inputs)}"


def _digest(inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]


class RequestCache:
    """One recall's view of Redis: it asks for no key twice, writes once at the end, and gives up at the first error."""

    def __init__(self, trace: Trace, subject_ids: Sequence[int]) -> None:
        self._trace = trace
        self._subject_ids = subject_ids
        self._seen: dict[str, bytes | None] = {}
        self._writes: dict[int, list[str | bytes]] = defaultdict(list)

    def get(self, keys: Sequence[str]) -> list[bytes | None]:
        """Each key's value, from whichever of the recall's subjects holds it."""
        unseen = [key for key in keys if key not in self._seen]
        if unseen and Stage.CACHE not in self._trace.degraded:
            with self._pipeline() as pipeline:
                for subject_id in self._subject_ids:
                    pipeline.hmget(subject_key(subject_id), unseen)
                for key, *values in zip(unseen, *pipeline.execute(), strict=True):
                    self._seen[key] = next(filter(None, values), None)
        return [self._seen.get(key) for key in keys]

    def put(self, key: str, value: bytes, subject_ids: Sequence[int]) -> None:
        """Queue a write. A value that depends on several subjects is not stored, since clearing one would miss it."""
        self._seen[key] = value
        if len(subject_ids) == 1:
            self._writes[subject_ids[0]] += [key, value]

    def count(self, *, hit: bool) -> None:
        self._trace.cache_lookups += 1
        self._trace.cache_hits += hit

    def flush(self) -> None:
        if self._writes and Stage.CACHE not in self._trace.degraded:
            with self._pipeline() as pipeline:
                for subject_id, fields in self._writes.items():
                    pipeline.eval(_STORE, 1, subject_key(subject_id), LIFETIME_SECONDS, MAX_FIELDS, *fields)
                pipeline.execute()
        self._writes.clear()

    @contextmanager
    def _pipeline(self) -> Iterator[Pipeline]:
        try:
            with get_redis().pipeline(transaction=False) as pipeline:
                yield pipeline
        except RedisError:
            self._trace.degrade(Stage.CACHE)


def clear_subject(subject_id: int) -> None:
    """Drop the subject's cache. Raises `RedisError` if Redis is down; a full Redis still takes the command."""
    get_redis().unlink(subject_key(subject_id))


def clear_all() -> None:
    for key in get_redis().scan_iter(subject_key("*"), count=1000):
        get_redis().unlink(key)
