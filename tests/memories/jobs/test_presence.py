from memories.jobs import presence
from memories.models import Lane
from memories.redis import get_redis
from tests.live import wait_until


def test_a_worker_in_a_long_job_is_live_in_all_its_lanes_until_the_job_ends(monkeypatch):
    monkeypatch.setattr(presence, "LIFETIME_SECONDS", 1)
    get_redis().delete(presence.KEY)
    lanes = [Lane.KNOWLEDGE, Lane.BULK]

    with presence.announcing("busy", lanes):
        assert wait_until(presence.live_lanes) == set(lanes)
    wait_until(lambda: not presence.live_lanes())
