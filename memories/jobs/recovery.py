"""Recovers from a dead worker or a lost notification: retries stalled jobs, and notifies workers of due ones."""

from django.db import OperationalError, transaction
from django.db.models.functions import Now

from memories.database.cluster import is_node_failure
from memories.jobs.lease import Lease
from memories.jobs.notify import top_up
from memories.jobs.runner import fail
from memories.models import Job, JobState, QueueName

# Enough to start that many idle workers; each then keeps itself going.
MAX_NOTIFICATIONS = 32


def recover_stalled_jobs() -> None:
    """Count a failed attempt for each running job whose lease has expired."""
    stalled = Job.objects.filter(state=JobState.RUNNING, lease_until__lt=Now())
    with transaction.atomic():
        # A locked row is in the middle of a step, however long that takes.
        jobs = list(stalled.select_for_update(skip_locked=True))
    for job in jobs:
        try:
            fail(Lease(job), "The worker stopped before it finished", if_expired=True)
        except OperationalError as error:
            # The jobs of the other nodes' subjects need not wait for this one's.
            if not is_node_failure(error):
                raise


def run_recovery() -> None:
    """Recover stalled jobs, then notify each queue that has due jobs. The scheduler triggers this."""
    recover_stalled_jobs()
    for queue in QueueName:
        if due := Job.objects.due().filter(queue=queue)[:MAX_NOTIFICATIONS].count():
            top_up(queue, due)
