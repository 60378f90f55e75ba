from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from memories.errors import Refusal
from memories.inputs import Identifier, Input, Moment, parse
from memories.models import Project
from memories.reform import reform, reformable


class ReformOptions(Input):
    project: Identifier | None
    subject: Identifier | None
    since: Moment | None


class Command(BaseCommand):
    help = "Extract facts from stored observations again, say after an LLM is configured. It only adds."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", help="default: every project")
        parser.add_argument("--subject", help="only this subject of the project")
        parser.add_argument("--since", help="only what was observed at or after this ISO 8601 time")
        parser.add_argument("--dry-run", action="store_true", help="count the observations, and queue nothing")

    def handle(self, *args: Any, dry_run: bool, **options: Any) -> None:
        try:
            given = parse(ReformOptions, {name: options[name] for name in ReformOptions.model_fields})
            selections = [reformable(project, given.subject, given.since) for project in self._projects(given)]
        except Refusal as error:
            raise CommandError(error) from None
        if dry_run:
            self.stdout.write(f"Observations that would be formed again: {sum(rows.count() for rows in selections)}")
        else:
            self.stdout.write(f"Observations queued for the workers to form again: {sum(map(reform, selections))}")

    def _projects(self, given: ReformOptions) -> list[Project]:
        if given.project is None:
            if given.subject:
                raise CommandError("--subject needs --project")
            return list(Project.objects.all())
        if projects := list(Project.objects.filter(name=given.project)):
            return projects
        raise CommandError("No such project")
