"""RQ's cron, which sends recurring calls to the workers. Running two does no harm: each call is idempotent."""

import logging
import signal
import time
from collections.abc import Callable, Mapping

from django.conf import settings
from django.utils import timezone
from redis import RedisError
from rq import Queue
from rq.cron import CronJob, CronScheduler
from rq.serializers import JSONSerializer

from memories.jobs.workers.worker import CLOCK_QUEUE, RECONNECT_SECONDS
from memories.redis import new_client

logger = logging.getLogger(__name__)


class JsonCron(CronScheduler):
    """RQ's own cron always pickles, which the workers do not read."""

    def enqueue_jobs(self) -> list[CronJob]:
        queue = Queue(CLOCK_QUEUE, connection=self.connection, serializer=JSONSerializer)
        due = [job for job in self.get_jobs() if job.should_run()]
        for job in due:
            queue.enqueue(job.func_name, **job.job_options)
            job.set_enqueue_time(timezone.now())
        return due


def schedule(intervals: Mapping[Callable[[], object], int]) -> None:
    """Send each function to the workers every so many seconds, until SIGTERM or SIGINT."""
    while True:
        cron = JsonCron(new_client(settings.REDIS_URL), logging_level=logging.WARNING)
        for function, seconds in intervals.items():
            cron.register(function, CLOCK_QUEUE, interval=seconds, ttl=seconds * 5, result_ttl=0, failure_ttl=seconds)
        try:
            cron.start()  # type: ignore[no-untyped-call]
        except RedisError:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            logger.warning("The scheduler lost Redis; connecting again")
            time.sleep(RECONNECT_SECONDS)
        else:
            return
