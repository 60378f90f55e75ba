"""Clearing a subject out of Redis: before its content goes, and again after, as a recall in flight may refill it."""

from contextlib import suppress
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.utils import timezone
from redis import RedisError

from memories.errors import Outage
from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import QueueName, Subject
from memories.redis import wait_for_replicas
from retrieval.cache import clear_subject

# Longer than a recall takes.
LAST_CLEARING_AFTER = timedelta(seconds=30)


def clear_now_and_later(subject: Subject) -> None:
    """Clear the cache now, on commit, and in a later job that covers a crash or a Redis outage."""
    _try_to_clear(subject.pk)
    transaction.on_commit(partial(_try_to_clear, subject.pk))
    due_at = timezone.now() + LAST_CLEARING_AFTER
    enqueue(
        JobName.CLEAR_CACHE,
        QueueName.KNOWLEDGE,
        subject.project,
        args={"subject": subject.pk},
        due_at=due_at,
        once=True,
    )


def clear_or_wait(subject_id: int) -> None:
    try:
        clear_subject(subject_id)
        wait_for_replicas()
    except RedisError:
        raise Outage("Redis is unavailable, and may still hold deleted words") from None


def clear_cache(lease: Lease) -> None:
    clear_or_wait(lease.job.args["subject"])
    with lease.finish():
        pass


def _try_to_clear(subject_id: int) -> None:
    with suppress(RedisError):
        clear_subject(subject_id)
