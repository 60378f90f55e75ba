"""Revisions and query vectors in Redis. PostgreSQL says what is current and allowed; this only saves work.

Every key has a lifetime, and is listed under its subject so that a deletion can find it.
"""

import hashlib
import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import cast
from uuid import UUID

from redis import RedisError

from memories.redis import get_redis
from retrieval.trace import Stage, Trace

logger = logging.getLogger(__name__)

LIFETIME_SECONDS = 15 * 60
_PATTERNS = ("memory:*", "query:*", "subject:*:keys")

# One command, because the client's cost is by the command; and atomic, so that no key is ever unlisted.
_STORE = """
    local lifetime, now = tonumber(ARGV[1]), tonumber(ARGV[2])
    for i = 1, #KEYS, 2 do
        redis.call('SET', KEYS[i], ARGV[2 + (i + 1) / 2], 'EX', lifetime)
        redis.call('ZREMRANGEBYSCORE', KEYS[i + 1], 0, now - lifetime)
        redis.call('ZADD', KEYS[i + 1], now + lifetime, KEYS[i])
        redis.call('EXPIRE', KEYS[i + 1], lifetime)
    end
"""


def revision_key(family: UUID, number: int) -> str:
    return f"memory:{family}:revision:{number}"


def pointer_key(family: UUID) -> str:
    return f"memory:{family}:current"


def vector_key(subject_ids: Iterable[int], model: str, passages: object) -> str:
    return f"query:{hashlib.sha256(repr((sorted(subject_ids), model, passages)).encode()).hexdigest()[:32]}"


class RequestCache:
    """One recall's view of Redis: it asks for no key twice, writes once at the end, and gives up at the first error."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._seen: dict[str, bytes | None] = {}
        self._writes: list[tuple[str, int, bytes]] = []

    def get(self, keys: Sequence[str]) -> list[bytes | None]:
        unseen = [key for key in keys if key not in self._seen]
        if unseen and Stage.CACHE not in self._trace.degraded:
            with self._reaching_redis():
                self._seen.update(zip(unseen, cast(list[bytes | None], get_redis().mget(unseen)), strict=True))
        return [self._seen.get(key) for key in keys]

    def put(self, key: str, value: bytes, subject_ids: Iterable[int]) -> None:
        self._seen[key] = value
        self._writes += [(key, subject_id, value) for subject_id in subject_ids]

    def count(self, *, hit: bool) -> None:
        self._trace.cache_lookups += 1
        self._trace.cache_hits += hit

    def point(self, family: UUID, number: int, subject_id: int) -> None:
        """Make the family's pointer agree with PostgreSQL."""
        (held,) = self.get([pointer_key(family)])
        if held != b"%d" % number:
            self.put(pointer_key(family), b"%d" % number, [subject_id])
            if held is not None:
                self._trace.pointers_repaired += 1
                logger.info("Repaired the cached pointer of memory %s", family)

    def flush(self) -> None:
        if self._writes and Stage.CACHE not in self._trace.degraded:
            keys = [name for key, subject_id, _ in self._writes for name in (key, _listing(subject_id))]
            values = [value for _, _, value in self._writes]
            with self._reaching_redis():
                get_redis().eval(_STORE, len(keys), *keys, LIFETIME_SECONDS, time.time(), *values)
        self._writes = []

    @contextmanager
    def _reaching_redis(self) -> Iterator[None]:
        try:
            yield
        except RedisError:
            self._trace.degrade(Stage.CACHE)


def subject_keys(subject_id: int) -> list[bytes]:
    return cast(list[bytes], get_redis().zrange(_listing(subject_id), 0, -1))


def clear_subject(subject_id: int) -> None:
    """Raises `RedisError` where Redis is down."""
    if keys := subject_keys(subject_id):
        # A key that a recall lists meanwhile stays listed, for the next call to find.
        together = get_redis().pipeline()
        together.unlink(*keys)
        together.zrem(_listing(subject_id), *keys)
        together.execute()


def clear_all() -> None:
    for pattern in _PATTERNS:
        for key in get_redis().scan_iter(pattern, count=1000):
            get_redis().unlink(key)


def _listing(subject_id: int) -> str:
    return f"subject:{subject_id}:keys"
