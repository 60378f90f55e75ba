from memories.jobs.workers import presence
from memories.models import QueueName
from memories.redis import get_redis
from tests.support.live import wait_until


def test_a_worker_in_a_long_job_is_live_in_all_its_queues_until_the_job_ends(monkeypatch):
    monkeypatch.setattr(presence, "LIFETIME_SECONDS", 1)
    get_redis().delete(presence.KEY)
    queues = [QueueName.KNOWLEDGE, QueueName.BULK]

    with presence.announcing("busy", queues):
        assert wait_until(presence.live_queues) == set(queues)
    wait_until(lambda: not presence.live_queues())
