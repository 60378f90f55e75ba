from typing import Any

from django.core.management import BaseCommand, CommandError

from memoryhub.diagnosis import Verdict, diagnose


class Command(BaseCommand):
    help = "Check the database, pgvector, Redis, storage, models, workers and LLM, and say how to mend each."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        styles = {Verdict.OK: self.style.SUCCESS, Verdict.FAILED: self.style.ERROR, Verdict.SKIPPED: self.style.WARNING}
        failed = []
        for finding in diagnose():
            verdict = styles[finding.verdict](f"{finding.verdict:<8}")
            self.stdout.write(f"{verdict}{finding.check:<12}{finding.detail}")
            if finding.verdict == Verdict.FAILED:
                self.stdout.write(f"{'':<20}{finding.remedy}")
                failed.append(finding.check)
        if failed:
            raise CommandError(f"These checks failed: {', '.join(failed)}.")
