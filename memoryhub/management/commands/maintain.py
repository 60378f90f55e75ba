import time
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.utils import timezone

from lifecycle.maintenance.maintain import plan_maintenance
from memories.jobs.names import JobName
from memories.jobs.recovery import recover_stalled_jobs
from memories.jobs.runner import run_next
from memories.models import Job, JobState, QueueName
from memoryhub.handlers import HANDLERS

LIFECYCLE_JOBS = (JobName.MAINTAIN, JobName.RETAIN, JobName.REDERIVE, JobName.RECOMPUTE, JobName.ERASE)
POLL_SECONDS = 0.2


class Command(BaseCommand):
    help = "Run every lifecycle task once, now: expiry, compaction, consolidation, archiving, retention, erasures."

    def handle(self, *args: Any, **options: Any) -> None:
        started = timezone.now()
        plan_maintenance()
        handlers = {name.value: HANDLERS[name] for name in LIFECYCLE_JOBS}
        jobs = Job.objects.filter(name__in=LIFECYCLE_JOBS)
        # Workers, where there are any, take some of the jobs.
        while jobs.due().exists() or jobs.filter(state=JobState.RUNNING).exists():
            if not any(run_next(queue, handlers) for queue in QueueName):
                recover_stalled_jobs()
                time.sleep(POLL_SECONDS)

        unfinished = jobs.pending() | jobs.failed().filter(finished_at__gte=started)
        if errors := list(unfinished.exclude(error="").values_list("error", flat=True)):
            raise CommandError(f"{len(errors)} jobs did not finish; see Jobs in the console. The first: {errors[0]}")
        maintained = jobs.filter(name=JobName.MAINTAIN, finished_at__gte=started).count()
        self.stdout.write(f"Maintenance is done. Subjects that needed it: {maintained}.")
