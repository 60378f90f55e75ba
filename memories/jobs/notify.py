"""Wakes workers through RQ. A notification names only a queue, and recovery repeats one that is lost."""

import logging
from functools import cache

import django_rq
from redis import Redis, RedisError
from rq import Queue

from memories.jobs.lease import JOB_TIMEOUT_SECONDS
from memories.models import QueueName
from memories.redis import get_redis

logger = logging.getLogger(__name__)

FAILURE_TTL_SECONDS = 60


def notify(queue: QueueName, times: int = 1) -> None:
    rq_queue = _queue(queue, get_redis())
    try:
        for _ in range(times):
            rq_queue.enqueue_call(
                "memories.jobs.workers.worker.poll",
                args=(queue.value,),
                timeout=JOB_TIMEOUT_SECONDS,
                result_ttl=0,
                failure_ttl=FAILURE_TTL_SECONDS,
            )
    except RedisError:
        logger.warning("Redis is unavailable; job recovery will wake a worker for the %s queue", queue)


def top_up(queue: QueueName, wanted: int) -> None:
    """Send notifications until `wanted` of them are waiting."""
    notify(queue, wanted - _queue(queue, get_redis()).count)


@cache
def _queue(queue: QueueName, connection: Redis) -> Queue:
    return django_rq.get_queue(queue.value, connection=connection, commit_mode="auto")
