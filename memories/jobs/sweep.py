"""The net under Redis and the workers: it takes back dead leases and rings for whatever is due."""

from django.db import transaction
from django.db.models.functions import Now

from memories.jobs.doorbell import top_up
from memories.jobs.lease import Lease
from memories.jobs.runner import fail
from memories.models import Job, JobState, Lane

# Enough to start that many idle workers; each then keeps itself going.
MAX_CALLS = 32


def reclaim_dead_leases() -> None:
    dead = Job.objects.filter(state=JobState.RUNNING, lease_until__lt=Now())
    with transaction.atomic():
        # A locked row is in the middle of a step, however long that takes.
        jobs = list(dead.select_for_update(skip_locked=True))
    for job in jobs:
        fail(Lease(job), "The worker stopped before it finished")


def sweep() -> None:
    reclaim_dead_leases()
    for lane in Lane:
        if due := Job.objects.due().filter(lane=lane)[:MAX_CALLS].count():
            top_up(lane, due)
