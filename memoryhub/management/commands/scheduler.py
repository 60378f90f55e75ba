from typing import Any

from django.core.management import BaseCommand

from lifecycle.maintain import plan_maintenance
from memories.jobs.scheduler import schedule
from memories.jobs.sweep import sweep

SWEEP_SECONDS = 1
MAINTENANCE_SECONDS = 3600


class Command(BaseCommand):
    help = "Send the workers their recurring work: the sweep of the job table, and maintenance."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        schedule({sweep: SWEEP_SECONDS, plan_maintenance: MAINTENANCE_SECONDS})
