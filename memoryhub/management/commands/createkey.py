from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError
from pydantic import Field

from memories.errors import Invalid
from memories.inputs import Identifier, Input, parse
from memories.projects.keys import create_key
from memories.vocabulary import DEFAULT_PERMISSIONS, Permission


class KeyOptions(Input):
    project: Identifier
    permissions: list[Permission] = Field(max_length=16)
    name: Identifier | None


class Command(BaseCommand):
    help = "Make an API key, and the project if it is new. Prints the key, which is not stored."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", required=True)
        parser.add_argument(
            "--permissions",
            default=",".join(DEFAULT_PERMISSIONS),
            help=f"of {', '.join(Permission)}; default: %(default)s",
        )
        parser.add_argument("--name", help="a label to know the key by")

    def handle(self, *args: Any, project: str, permissions: str, name: str | None, **options: Any) -> None:
        listed = [permission.strip() for permission in permissions.split(",")]
        try:
            given = parse(KeyOptions, {"project": project, "permissions": listed, "name": name})
        except Invalid as error:
            raise CommandError(error) from None
        self.stdout.write(create_key(given.project, given.permissions, given.name or "")[1])
