"""A worker's loop over the jobs that are due, in its main thread and in further ones that share its models."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread

from django.db import close_old_connections
from redis import RedisError

from memories.jobs.claim import claim
from memories.jobs.lease import JOB_TIMEOUT_SECONDS, Lease
from memories.jobs.notify import top_up
from memories.jobs.runner import Handlers, run
from memories.jobs.workers.share import BulkShare
from memories.models import QueueName

logger = logging.getLogger(__name__)

# RQ's overhead is a third of a small job, so one notification runs jobs for this long.
POLL_SECONDS = 0.25
# How often a further thread looks whether the main one is busy.
LOOK_SECONDS = 0.1
# A fruitless look reads all of a busy subject's backlog, so it may take no more than this share of the time.
LOOKING_SHARE = 0.05


class Server:
    """No two of its threads work on one subject, so a subject's jobs run in the order that one thread would give."""

    def __init__(self, queues: Sequence[QueueName], handlers: Handlers) -> None:
        self._queues, self._handlers, self._share = queues, handlers, BulkShare()
        self._claiming, self._polling, self._ended = Lock(), Event(), Event()
        self._held: set[Lease] = set()
        self._is_stopped = False

    def poll(self, queue: QueueName) -> None:
        """Run due jobs of the queue. It soon returns, so that RQ can prefer a more urgent queue."""
        start = time.monotonic()
        self._polling.set()
        try:
            has_run = self._serve(queue, self._share)
            if self._is_stopped or (has_run and time.monotonic() > start + POLL_SECONDS):
                top_up(queue, 1)
        finally:
            self._polling.clear()

    def stop(self) -> None:
        """Take no more jobs. A signal handler may call it."""
        self._is_stopped = True

    @contextmanager
    def further_threads(self, count: int) -> Iterator[None]:
        """They take jobs only while the main thread is busy, and finish the one in hand before the block ends."""
        threads = [Thread(target=self._assist, name="jobs", daemon=True) for _ in range(count)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._ended.set()
            for thread in threads:
                thread.join(JOB_TIMEOUT_SECONDS)

    def _assist(self) -> None:
        share, wait = BulkShare(), LOOK_SECONDS
        while not self._ended.wait(wait):
            start, has_worked = time.monotonic(), False
            try:
                while self._polling.is_set() and any(self._serve(queue, share) for queue in self._queues):
                    start, has_worked = time.monotonic(), True
            except Exception:
                logger.exception("A worker's thread could not take or record a job")
            finally:
                close_old_connections()
            wait = min(max(LOOK_SECONDS, (time.monotonic() - start) / LOOKING_SHARE), 1)
            if has_worked:
                # The main thread may have used up the notifications of jobs that waited for this one's subject.
                with suppress(RedisError):
                    for queue in self._queues:
                        top_up(queue, 1)

    def _serve(self, queue: QueueName, share: BulkShare) -> bool:
        """Whether any job was due."""
        start, has_run = time.monotonic(), False
        while time.monotonic() <= start + POLL_SECONDS and self._run_next(queue):
            has_run = True
        if queue != QueueName.BULK and QueueName.BULK in self._queues:
            share.served_live(time.monotonic() - start)
            self._give_bulk_its(share)
        return has_run

    def _give_bulk_its(self, share: BulkShare) -> None:
        """RQ alone would never turn to the bulk queue while a live one has a backlog."""
        while share.is_due:
            start = time.monotonic()
            if self._run_next(QueueName.BULK):
                share.served_bulk(time.monotonic() - start)
            else:
                share.found_none()

    def _run_next(self, queue: QueueName) -> bool:
        with self._claiming:
            busy = [held.job.fairness_key for held in self._held if not held.is_overdue]
            if self._is_stopped or not (lease := claim(queue, list(self._handlers), busy)):
                return False
            self._held.add(lease)
        try:
            run(lease, self._handlers)
        finally:
            with self._claiming:
                self._held.remove(lease)
        return True
