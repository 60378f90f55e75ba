"""The RQ worker. It does not fork, so that models are loaded once."""

import logging
import signal
import time
from collections.abc import Sequence
from contextlib import suppress

from django.conf import settings
from django.db import close_old_connections
from redis import RedisError
from redis.client import Pipeline
from rq import Queue, SimpleWorker
from rq.exceptions import StopRequested
from rq.job import Job as RqJob
from rq.serializers import JSONSerializer
from rq.worker import WorkerStatus

from memories.jobs.runner import Handlers
from memories.jobs.workers import presence
from memories.jobs.workers.serving import Server
from memories.models import QueueName
from memories.redis import new_client

logger = logging.getLogger(__name__)

# Every worker listens here first, for what the scheduler sends.
CLOCK_QUEUE = "clock"
# RQ blocks for this less 15 seconds, which sets how often an idle worker announces itself.
WORKER_TTL_SECONDS = 20
RECONNECT_SECONDS = 1

_server: Server


def poll(queue: str) -> None:
    """What a notification calls."""
    _server.poll(QueueName(queue))


class QueueWorker(SimpleWorker):
    max_connection_wait_time = 2.0

    def __init__(self, queues: Sequence[QueueName]) -> None:
        self.served = queues
        self.asked_to_stop = False
        connection = new_client(settings.REDIS_URL)
        names = [CLOCK_QUEUE, *(queue.value for queue in queues)]
        rq_queues = [Queue(name, connection=connection, serializer=JSONSerializer) for name in names]
        super().__init__(rq_queues, connection=connection, serializer=JSONSerializer, worker_ttl=WORKER_TTL_SECONDS)

    def subscribe(self) -> None:
        """Take none of RQ's remote commands: the thread that listens for them can hold up a stop for a minute."""

    def execute_job(self, job: RqJob, queue: Queue) -> None:
        try:
            with presence.announcing(self.name, self.served):
                super().execute_job(job, queue)
        finally:
            close_old_connections()

    def heartbeat(self, timeout: int | None = None, pipeline: Pipeline | None = None) -> None:
        super().heartbeat(timeout, pipeline)
        if pipeline is None:
            presence.announce(self.name, self.served)
            # A signal that comes between RQ's check for one and its return to waiting would go unread.
            if self.asked_to_stop and self.get_state() == WorkerStatus.IDLE:
                raise StopRequested

    def handle_warm_shutdown_request(self) -> None:
        self.asked_to_stop = True
        _server.stop()


def work(queues: Sequence[QueueName], handlers: Handlers, threads: int = 1) -> None:
    """Serve the queues until SIGTERM or SIGINT."""
    global _server
    _server = Server(queues, handlers)
    with _server.further_threads(threads - 1):
        _listen(queues)


def _listen(queues: Sequence[QueueName]) -> None:
    """RQ gives up when Redis goes away mid-job; this starts it again."""
    while True:
        worker = None
        with suppress(RedisError):
            worker = QueueWorker(queues)
            worker.work(logging_level="WARNING")
            presence.withdraw(worker.name, queues)
        if worker and worker.asked_to_stop:
            return
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        logger.warning("The worker lost Redis; connecting again")
        time.sleep(RECONNECT_SECONDS)
