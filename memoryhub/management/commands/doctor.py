from typing import Any

from django.core.management import BaseCommand, CommandError

from memoryhub.ops.diagnosis import Health, diagnose


class Command(BaseCommand):
    help = "Check the database, pgvector, Redis, storage, models, workers and LLM, and say how to fix each."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        styles = {Health.OK: self.style.SUCCESS, Health.FAILED: self.style.ERROR, Health.SKIPPED: self.style.WARNING}
        failed = []
        for finding in diagnose():
            health = styles[finding.health](f"{finding.health:<8}")
            self.stdout.write(f"{health}{finding.check:<12}{finding.detail}")
            if finding.health == Health.FAILED:
                self.stdout.write(f"{'':<20}{finding.remedy}")
                failed.append(finding.check)
        if failed:
            raise CommandError(f"These checks failed: {', '.join(failed)}.")
