"""Which queues have a live worker. RQ's own registry does not survive a flush of Redis; this one refills itself."""

import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import cast

from redis import RedisError

from memories.jobs.heartbeat import repeating
from memories.models import QueueName
from memories.redis import get_redis

KEY = "workers"
LIFETIME_SECONDS = 20
ANNOUNCEMENTS_PER_LIFETIME = 4


def announce(worker: str, queues: Iterable[QueueName]) -> None:
    now = time.time()
    with get_redis().pipeline(transaction=False) as pipeline:
        pipeline.zadd(KEY, {f"{queue}:{worker}": now + LIFETIME_SECONDS for queue in queues})
        pipeline.zremrangebyscore(KEY, 0, now)
        pipeline.expire(KEY, LIFETIME_SECONDS)
        pipeline.execute()


def announcing(worker: str, queues: Sequence[QueueName]) -> AbstractContextManager[None]:
    """Keep announcing the worker's queues while it is busy with a job."""

    def again() -> None:
        with suppress(RedisError):
            announce(worker, queues)

    return repeating(LIFETIME_SECONDS / ANNOUNCEMENTS_PER_LIFETIME, again)


def withdraw(worker: str, queues: Iterable[QueueName]) -> None:
    get_redis().zrem(KEY, *(f"{queue}:{worker}" for queue in queues))


def live_queues() -> set[QueueName]:
    """Raises RedisError where Redis is down, since no worker is woken then."""
    members = cast(list[bytes], get_redis().zrangebyscore(KEY, time.time(), "+inf"))
    return {QueueName(member.decode().partition(":")[0]) for member in members}
