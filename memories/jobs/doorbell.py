"""An RQ job here only says "look at this lane". Losing one loses nothing: the sweep rings again."""

import logging
from functools import cache

import django_rq
from redis import Redis, RedisError
from rq import Queue

from memories.models import Lane
from memories.redis import get_redis

logger = logging.getLogger(__name__)

JOB_TIMEOUT_SECONDS = 3600
FAILURE_TTL_SECONDS = 60


def ring(lane: Lane, times: int = 1) -> None:
    queue = _queue(lane, get_redis())
    try:
        for _ in range(times):
            queue.enqueue_call(
                "memories.jobs.worker.answer",
                args=(lane.value,),
                timeout=JOB_TIMEOUT_SECONDS,
                result_ttl=0,
                failure_ttl=FAILURE_TTL_SECONDS,
            )
    except RedisError:
        logger.warning("Redis is unavailable; the sweep will wake a worker for the %s lane", lane)


def top_up(lane: Lane, wanted: int) -> None:
    """Ring until that many calls wait."""
    ring(lane, wanted - _queue(lane, get_redis()).count)


@cache
def _queue(lane: Lane, connection: Redis) -> Queue:
    return django_rq.get_queue(lane.value, connection=connection, commit_mode="auto")
