from memories.jobs.worker import LaneWorker
from memories.models import Lane


def test_a_worker_starts_no_listener_that_its_stop_would_wait_for():
    worker = LaneWorker([Lane.EPISODES])
    worker.bootstrap("WARNING")
    try:
        assert worker.pubsub_thread is None
    finally:
        worker.teardown()
