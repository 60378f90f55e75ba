import json
import signal
from argparse import ArgumentParser
from collections import Counter, defaultdict
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from rich.console import Console
from rich.progress import Progress

from memories.errors import Refusal
from memories.models import Project
from memoryhub.management.evaluation import form, score_table
from retrieval.evaluation import fitting, trial
from retrieval.evaluation.reading import read_conversations
from retrieval.evaluation.scoring import report
from retrieval.types import Effort


class Command(BaseCommand):
    help = "Fit the ranking weights to labelled conversations, and score them out of fold. No policy is changed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", type=Path, nargs="+", help="as `evaluate` reads them")
        parser.add_argument("--effort", type=Effort, choices=list(Effort), default=Effort.FAST)
        parser.add_argument("--held-in", metavar="PROJECT", help="send nothing: this project holds the conversations")

    def handle(self, *args: Any, files: list[Path], effort: Effort, held_in: str | None, **options: Any) -> None:
        sets = _read(files)
        holder = _holder(held_in, sets) if held_in else None
        # The scratch project is removed on SIGTERM as on Ctrl-C.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with nullcontext(holder) if holder else trial.scratch_project() as project:
                self.stdout.write(_fitted(project, sets, effort, is_held=holder is not None))
        except Refusal as error:
            raise CommandError(error) from None
        except KeyboardInterrupt:
            raise CommandError("Stopped before the end; nothing was fitted") from None


def _read(files: list[Path]) -> fitting.LabelledSets:
    sets = {}
    for file in files:
        try:
            sets[str(file)] = [one for one in read_conversations(file) if one.questions]
        except Refusal as error:
            raise CommandError(f"{file}: {error}") from None
    subjects = Counter(one.subject for conversations in sets.values() for one in conversations)
    if twice := [name for name, count in subjects.items() if count > 1]:
        raise CommandError(f"The subject {twice[0]!r} is in two of the files")
    if max(map(len, sets.values())) < 2:
        raise CommandError("To score out of fold, some file must have questions on two subjects or more")
    return sets


def _holder(name: str, sets: fitting.LabelledSets) -> Project:
    if (project := Project.objects.filter(name=name).first()) is None:
        raise CommandError(f"--held-in: there is no project named {name!r}")
    wanted = {one.subject for conversations in sets.values() for one in conversations}
    if missing := wanted - set(project.subjects.filter(name__in=wanted).values_list("name", flat=True)):
        raise CommandError(f"--held-in: the project has no subject {min(missing)!r}")
    return project


def _fitted(project: Project, sets: fitting.LabelledSets, effort: Effort, *, is_held: bool) -> str:
    conversations = [one for own in sets.values() for one in own]
    answers = defaultdict(list)
    with Progress(console=Console(stderr=True), transient=True) as progress:
        if not is_held:
            form(project, conversations, progress)
        choices = fitting.choices_in(project, sets)
        asked = fitting.ask_out_of_fold(project, sets, choices, effort)
        for name, answer in progress.track(
            asked, sum(len(one.questions) for one in conversations), description="Asking"
        ):
            answers[name].append(answer)
    table = score_table("out of fold", [(Path(name).name, report(own).overall) for name, own in answers.items()])
    return f"{table}\nFitted on all of them:\n{json.dumps({'ranking': {'weights': fitting.fit(choices)}})}"
