from collections.abc import Callable
from typing import Any

from django.core.management import BaseCommand

from lifecycle.maintenance.maintain import plan_maintenance
from memories.jobs.recovery import run_recovery
from memories.jobs.workers.scheduler import schedule
from memoryhub.webhooks.dispatch import dispatching
from retrieval.usage.roll_up import roll_up_all

SECONDS_BETWEEN: dict[Callable[[], object], int] = {run_recovery: 1, roll_up_all: 5, plan_maintenance: 3600}


class Command(BaseCommand):
    help = "Send the workers their recurring work: the sweep of the job table, rollups and maintenance. Send webhooks."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        with dispatching():
            schedule(SECONDS_BETWEEN)
