"""Which lanes have a live worker. RQ's own registry does not survive a flush of Redis; this one refills itself."""

import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import cast

from redis import RedisError

from memories.jobs.repeating import repeating
from memories.models import Lane
from memories.redis import get_redis

KEY = "workers"
LIFETIME_SECONDS = 20
ANNOUNCEMENTS_A_LIFETIME = 4


def announce(worker: str, lanes: Iterable[Lane]) -> None:
    now = time.time()
    with get_redis().pipeline(transaction=False) as pipeline:
        pipeline.zadd(KEY, {f"{lane}:{worker}": now + LIFETIME_SECONDS for lane in lanes})
        pipeline.zremrangebyscore(KEY, 0, now)
        pipeline.expire(KEY, LIFETIME_SECONDS)
        pipeline.execute()


def announcing(worker: str, lanes: Sequence[Lane]) -> AbstractContextManager[None]:
    """A worker that is deep in one lane's job still serves the others."""

    def again() -> None:
        with suppress(RedisError):
            announce(worker, lanes)

    return repeating(LIFETIME_SECONDS / ANNOUNCEMENTS_A_LIFETIME, again)


def withdraw(worker: str, lanes: Iterable[Lane]) -> None:
    get_redis().zrem(KEY, *(f"{lane}:{worker}" for lane in lanes))


def live_lanes() -> set[Lane]:
    """Raises RedisError where Redis is down, since no worker is woken then."""
    members = cast(list[bytes], get_redis().zrangebyscore(KEY, time.time(), "+inf"))
    return {Lane(member.decode().partition(":")[0]) for member in members}
