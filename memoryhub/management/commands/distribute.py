from typing import Any

from django.apps import apps
from django.core.management import BaseCommand, CommandError

from lifecycle.backup.schema import analyze
from memories.database.cluster import distribute, nodes
from memories.errors import Refusal
from memoryhub.ops.health import pending_migrations


class Command(BaseCommand):
    help = "Spread the subjects, with their data, over the worker nodes of a Citus cluster. Safe to repeat."

    def handle(self, *args: Any, **options: Any) -> None:
        if pending_migrations():
            raise CommandError("Run `memoryhub migrate` first")
        try:
            tables = distribute(apps.get_models())
        except Refusal as error:
            raise CommandError(error) from None
        if tables:
            analyze()
        self.stdout.write(f"Distributed {len(tables)} tables." if tables else "The tables were distributed already.")
        for node in nodes():
            self.stdout.write(f"{node.address} holds {node.shards} shards.")
