from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from lifecycle.maintenance.reprocess import preview, reprocess
from memories.errors import Refusal
from memories.inputs import Identifier, Input, parse
from memories.models import Project


class ReprocessOptions(Input):
    project: Identifier
    subject: Identifier | None


class Command(BaseCommand):
    help = "Form facts again from the kept observations. Edits, pins, decided reviews and what was forgotten all stay."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", required=True)
        parser.add_argument("--subject", help="only this subject of the project")
        parser.add_argument("--dry-run", action="store_true", help="count what it would read, and change nothing")

    def handle(self, *args: Any, dry_run: bool, **options: Any) -> None:
        try:
            given = parse(ReprocessOptions, {name: options[name] for name in ReprocessOptions.model_fields})
            if (project := Project.objects.filter(name=given.project).first()) is None:
                raise CommandError("No such project")
            reach = preview(project, given.subject)
        except Refusal as error:
            raise CommandError(error) from None
        self.stdout.write(f"Subjects: {reach.subjects}. Observations to read again: {reach.observations}.")
        self.stdout.write(
            f"Facts that may change: {reach.facts_open_to_change}. Facts that stay as they are: {reach.facts_kept}."
        )
        if dry_run:
            self.stdout.write("Nothing was changed.")
        else:
            reprocess(project, given.subject)
            self.stdout.write("Queued for the workers. `GET /api/v1/status` shows when no job is left.")
