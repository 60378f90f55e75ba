from argparse import ArgumentParser
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import transaction
from rich.console import Console
from rich.progress import Progress

from memories.errors import Refusal
from memories.inputs import parse
from memories.models import Project
from memoryhub.integrations.imports.entries import Format
from memoryhub.integrations.imports.formats import recognise
from memoryhub.integrations.imports.load import ImportOptions, batches, store, store_own_export
from memoryhub.integrations.imports.source import Source
from memoryhub.integrations.models import Import

# With no terminal to draw a bar on, a line for each tenth of a file that is large enough to wait for.
QUIET_BYTES = 5 * 1024**2


class Command(BaseCommand):
    help = "Import a ChatGPT or Claude export (JSON or zip), chat JSONL, a mem0 dump or a MemoryHub export."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--project", required=True, help="made if it is new")
        parser.add_argument("--subject", help="whose history it is; it replaces any that the file names")
        parser.add_argument("--dry-run", action="store_true", help="read and count, and store nothing")

    def handle(self, *args: Any, file: Path, project: str, subject: str | None, dry_run: bool, **options: Any) -> None:
        try:
            given = parse(ImportOptions, {"project": project, "subject": subject})
            with file.open("rb") as opened, transaction.atomic() if dry_run else nullcontext():
                self._import(Source(opened), given, dry_run)
                if dry_run:
                    transaction.set_rollback(True)
        except Refusal as refusal:
            raise CommandError(refusal) from None
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror or error}") from None

    def _import(self, source: Source, given: ImportOptions, dry_run: bool) -> None:
        found = recognise(source, given.subject)
        project, is_new = Project.objects.get_or_create(name=given.project)
        if is_new:
            self.stdout.write(f"Project {project.name} is new.")
        run = Import(project=project, dry_run=dry_run, format=found, size=source.size)
        try:
            if found == Format.MEMORYHUB:
                store_own_export(run, source, given.subject)
            else:
                self._store(run, source, given.subject)
        finally:
            verb = "would be stored" if dry_run else "stored"
            self.stdout.write(
                f"Read {run.records} {found} records: {run.stored} {verb}, {run.known} already there, "
                f"{run.skipped} skipped."
            )
        if run.skipped and not (run.stored or run.known):
            raise CommandError("Nothing in the file could be imported.")
        if run.stored and not dry_run and found != Format.MEMORYHUB:
            self.stdout.write("The workers now form memories from them, behind live writes.")

    def _store(self, run: Import, source: Source, subject: str | None) -> None:
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            task = progress.add_task("Importing", total=source.size)
            for batch in batches(run, source, subject):
                tenths = run.percent // 10
                for problem in store(run, batch):
                    line = f"Skipped {problem.position}: {problem.cause}"
                    console.out(line, highlight=False) if console.is_terminal else self.stderr.write(line)
                progress.update(task, completed=run.bytes_read)
                if not console.is_terminal and source.size > QUIET_BYTES and run.percent // 10 > tenths:
                    self.stderr.write(f"{run.percent}% read, {run.stored} new")
