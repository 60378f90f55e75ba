from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from rich.console import Console
from rich.progress import Progress

from memories.errors import JobError, Outage
from memories.inference.embedder import get_embedder
from memories.inputs import MAX_IDENTIFIER_LENGTH
from memories.search.reembed import lacking, reembed


class Command(BaseCommand):
    help = "Move every memory to another embedding model while the hub runs. If interrupted, run it again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--model",
            help="a sentence-transformers name or folder, or endpoint:NAME; default: MEMORYHUB_EMBEDDING_MODEL",
        )

    def handle(self, *args: Any, model: str | None, **options: Any) -> None:
        name = model or settings.EMBEDDING_MODEL
        if len(name) > MAX_IDENTIFIER_LENGTH:
            raise CommandError(f"model: the name must not exceed {MAX_IDENTIFIER_LENGTH} characters")
        if Path(name).is_dir():
            name = str(Path(name).resolve())  # the workers may run in another folder
        try:
            get_embedder(name).embed_query("ready")
        except (Outage, JobError) as error:
            raise CommandError(error) from None
        with Progress(console=Console(stderr=True)) as progress:
            task = progress.add_task("Embedding", total=lacking(name).count())
            reembed(name, lambda count: progress.advance(task, count))
        self.stdout.write(f"Writes and recalls now use {name}.")
        if name != settings.EMBEDDING_MODEL:
            self.stdout.write("Set MEMORYHUB_EMBEDDING_MODEL to it, so that it is the model loaded at start-up.")
