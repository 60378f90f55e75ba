"""The RQ worker. It does not fork, so that models are loaded once."""

import logging
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import django_rq
from django.db import close_old_connections
from redis import RedisError
from redis.client import Pipeline
from rq import Queue, SimpleWorker
from rq.exceptions import StopRequested
from rq.job import Job as RqJob
from rq.serializers import JSONSerializer
from rq.worker import WorkerStatus

from memories.jobs import presence
from memories.jobs.doorbell import top_up
from memories.jobs.lease import Lease
from memories.jobs.runner import Handlers, run_next
from memories.models import Lane

logger = logging.getLogger(__name__)

# Every worker listens here first, for what the scheduler sends.
CLOCK_QUEUE = "clock"
# RQ blocks for this less 15 seconds, which sets how often an idle worker announces itself.
WORKER_TTL_SECONDS = 20
RECONNECT_SECONDS = 1
# A turn through RQ costs a third of a small job, so one call takes several.
ANSWER_SECONDS = 0.25

_handlers: dict[str, Callable[[Lease], None]] = {}


def answer(lane: str) -> None:
    """What the doorbell calls. It soon returns, so that RQ's order of queues decides between lanes."""
    deadline = time.monotonic() + ANSWER_SECONDS
    while run_next(Lane(lane), _handlers):
        if time.monotonic() > deadline:
            top_up(Lane(lane), 1)
            return


class LaneWorker(SimpleWorker):
    max_connection_wait_time = 2.0

    def __init__(self, lanes: Sequence[Lane]) -> None:
        self.lanes = lanes
        self.asked_to_stop = False
        connection = django_rq.get_connection(lanes[0].value)
        names = [CLOCK_QUEUE, *(lane.value for lane in lanes)]
        queues = [Queue(name, connection=connection, serializer=JSONSerializer) for name in names]
        super().__init__(queues, connection=connection, serializer=JSONSerializer, worker_ttl=WORKER_TTL_SECONDS)

    def subscribe(self) -> None:
        """Take none of RQ's remote commands: the thread that listens for them can hold up a stop for a minute."""

    def execute_job(self, job: RqJob, queue: Queue) -> None:
        try:
            with presence.announcing(self.name, self.lanes):
                super().execute_job(job, queue)
        finally:
            close_old_connections()

    def heartbeat(self, timeout: int | None = None, pipeline: Pipeline | None = None) -> None:
        super().heartbeat(timeout, pipeline)
        if pipeline is None:
            presence.announce(self.name, self.lanes)
            # A signal that comes between RQ's check for one and its return to waiting would go unread.
            if self.asked_to_stop and self.get_state() == WorkerStatus.IDLE:
                raise StopRequested

    def handle_warm_shutdown_request(self) -> None:
        self.asked_to_stop = True


def work(lanes: Sequence[Lane], handlers: Handlers) -> None:
    """Serve the lanes until SIGTERM or SIGINT. RQ gives up when Redis goes away mid-job; this starts it again."""
    _handlers.update(handlers)
    while True:
        worker = None
        with suppress(RedisError):
            worker = LaneWorker(lanes)
            worker.work(logging_level="WARNING")
            presence.withdraw(worker.name, lanes)
        if worker and worker.asked_to_stop:
            return
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        logger.warning("The worker lost Redis; connecting again")
        time.sleep(RECONNECT_SECONDS)
