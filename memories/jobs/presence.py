"""Which lanes have a live worker. RQ's own registry does not survive a flush of Redis; this one refills itself."""

import time
from collections.abc import Iterable
from typing import cast

from django.db.models.functions import Now

from memories.models import Job, JobState, Lane
from memories.redis import get_redis

KEY = "workers"
LIFETIME_SECONDS = 20


def announce(worker: str, lanes: Iterable[Lane]) -> None:
    now = time.time()
    with get_redis().pipeline(transaction=False) as pipeline:
        pipeline.zadd(KEY, {f"{lane}:{worker}": now + LIFETIME_SECONDS for lane in lanes})
        pipeline.zremrangebyscore(KEY, 0, now)
        pipeline.expire(KEY, LIFETIME_SECONDS)
        pipeline.execute()


def withdraw(worker: str, lanes: Iterable[Lane]) -> None:
    get_redis().zrem(KEY, *(f"{lane}:{worker}" for lane in lanes))


def live_lanes() -> set[Lane]:
    """Raises RedisError where Redis is down, since no worker is woken then."""
    members = cast(list[bytes], get_redis().zrangebyscore(KEY, time.time(), "+inf"))
    busy = Job.objects.filter(state=JobState.RUNNING, lease_until__gt=Now()).values_list("lane", flat=True)
    return {Lane(member.decode().partition(":")[0]) for member in members} | set(map(Lane, busy))
