from memories.jobs.workers.worker import QueueWorker
from memories.models import QueueName


def test_a_worker_starts_no_listener_that_its_stop_would_wait_for():
    started = QueueWorker([QueueName.EPISODES])
    started.bootstrap("WARNING")
    try:
        assert started.pubsub_thread is None
    finally:
        started.teardown()
