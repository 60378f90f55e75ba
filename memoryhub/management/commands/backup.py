from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from lifecycle.backup.file import back_up
from lifecycle.storage import storage_errors
from memories.errors import Refusal


class Command(BaseCommand):
    help = (
        "Write a backup of the database while it is in use, encrypted if MEMORYHUB_BACKUP_KEY is set. Prints its place."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("destination", metavar="DEST", help="a folder, or s3://bucket/prefix, which needs the key")

    def handle(self, *args: Any, destination: str, **options: Any) -> None:
        try:
            name = back_up(destination)
        except Refusal as error:
            raise CommandError(error) from None
        except storage_errors() as error:
            raise CommandError(f"No backup was made: {error}") from None
        self.stdout.write(f"{destination.rstrip('/')}/{name}")
