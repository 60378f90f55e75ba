from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError
from redis import RedisError

from lifecycle.backup.restore import restore
from lifecycle.storage import storage_errors
from memories.errors import JobError, Outage, Refusal


class Command(BaseCommand):
    help = "Load a backup, and repeat the deletions, forgetting and revocations since. If it fails, nothing changes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "source", metavar="SRC", help="a backup's file; or a folder or s3:// prefix, for its newest"
        )
        parser.add_argument("--overwrite", action="store_true", help="replace the data that is here")
        ledger = parser.add_mutually_exclusive_group()
        ledger.add_argument("--ledger", default="", help="the folder or s3://bucket to which the old storage has moved")
        ledger.add_argument(
            "--without-ledger",
            action="store_true",
            help="go on although the ledger or its key is lost: what was deleted, forgotten or revoked comes back",
        )

    def handle(
        self, *args: Any, source: str, overwrite: bool, ledger: str, without_ledger: bool, **options: Any
    ) -> None:
        failures: tuple[type[Exception], ...] = (Outage, JobError, RedisError, *storage_errors())
        try:
            restored = restore(source, overwrite=overwrite, ledger_at=ledger, without_ledger=without_ledger)
        except Refusal as error:
            raise CommandError(error) from None
        except failures as error:
            raise CommandError(f"Nothing was restored: {error}") from None
        self.stdout.write(
            f"Restored the backup of {restored.made_at:%Y-%m-%d %H:%M:%S} UTC. "
            f"Subjects: {restored.subjects}. Deletions repeated: {restored.deletions_repeated}."
        )
        if restored.forgetting_repeated:
            self.stdout.write(f"Memories forgotten or restored again: {restored.forgetting_repeated}.")
        if restored.withdrawals_repeated:
            self.stdout.write(f"Withdrawals of access repeated: {restored.withdrawals_repeated}.")
        if restored.took_over_key:
            self.stdout.write("This data folder now has the ledger key of the old one.")
        if without_ledger:
            self.stderr.write("What the ledger here lacks was not repeated: delete, block, forget and revoke it again.")
