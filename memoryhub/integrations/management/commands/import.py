from argparse import ArgumentParser
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import transaction
from rich.console import Console
from rich.progress import Progress

from memories.errors import Invalid, Outage, Refusal
from memories.inputs import parse
from memories.models import Project
from memoryhub.integrations.imports.entries import Format
from memoryhub.integrations.imports.formats import NOTHING, recognise
from memoryhub.integrations.imports.load import NOTHING_IMPORTED, ImportOptions, batches, store, store_own_export
from memoryhub.integrations.imports.manifest import parts_beside
from memoryhub.integrations.imports.source import ImportFile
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
        parser.add_argument("--include-erased", action="store_true", help="also load what was erased or deleted before")

    def handle(self, *args: Any, file: Path, project: str, subject: str | None, dry_run: bool, **options: Any) -> None:
        try:
            given = parse(ImportOptions, {"project": project, "subject": subject})
            with file.open("rb") as opened, transaction.atomic() if dry_run else nullcontext():
                source = ImportFile(opened)
                if parts := parts_beside(file, source):
                    self._import_parts(parts, given, dry_run, options["include_erased"])
                else:
                    self._import(source, given, dry_run, options["include_erased"])
                if dry_run:
                    transaction.set_rollback(True)
        except (Refusal, Outage) as refusal:
            raise CommandError(refusal) from None
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror or error}") from None

    def _import_parts(self, parts: list[Path], given: ImportOptions, dry_run: bool, include_erased: bool) -> None:
        for part in parts:
            self.stdout.write(f"{part.name}:")
            try:
                with part.open("rb") as opened:
                    self._import(ImportFile(opened), given, dry_run, include_erased)
            except Invalid as error:
                # An account whose memory is switched off has a zip for it all the same.
                if error.cause != NOTHING:
                    raise
                self.stdout.write(NOTHING)

    def _import(self, source: ImportFile, given: ImportOptions, dry_run: bool, include_erased: bool) -> None:
        found = recognise(source, given.subject)
        project, is_new = Project.objects.get_or_create(name=given.project)
        if is_new:
            self.stdout.write(f"Project {project.name} is new.")
        run = Import(project=project, dry_run=dry_run, format=found, size=source.size)
        try:
            if found == Format.MEMORYHUB:
                store_own_export(run, source, given.subject, include_erased=include_erased)
            else:
                self._store(run, source, given.subject, include_erased)
        finally:
            verb = "would be stored" if dry_run else "stored"
            self.stdout.write(
                f"Read {run.records} {found} records: {run.stored} {verb}, {run.known} already there, "
                f"{run.skipped} skipped."
            )
        if run.erased:
            self.stdout.write(
                f"{run.erased} of the skipped were erased or deleted before; --include-erased loads them."
            )
        if run.came_to_nothing:
            raise CommandError(NOTHING_IMPORTED)
        if run.stored and not dry_run and found != Format.MEMORYHUB:
            self.stdout.write("The workers now form memories from them, behind live writes.")

    def _store(self, run: Import, source: ImportFile, subject: str | None, include_erased: bool) -> None:
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            task = progress.add_task("Importing", total=source.size)
            for batch in batches(run, source, subject):
                tenths = run.percent // 10
                for problem in store(run, batch, include_erased=include_erased):
                    line = f"Skipped {problem.position}: {problem.cause}"
                    console.out(line, highlight=False) if console.is_terminal else self.stderr.write(line)
                progress.update(task, completed=run.bytes_read)
                if not console.is_terminal and source.size > QUIET_BYTES and run.percent // 10 > tenths:
                    self.stderr.write(f"{run.percent}% read, {run.stored} new")
