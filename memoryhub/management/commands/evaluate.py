import signal
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from pydantic_core import to_json
from rich.console import Console
from rich.progress import Progress

from memories.errors import Refusal
from memories.models import Project
from memoryhub.management.evaluation import form, score_table
from retrieval.evaluation import trial
from retrieval.evaluation.conversations import LabelledConversation
from retrieval.evaluation.reading import read_conversations
from retrieval.evaluation.scoring import DEPTH, Report, ScoredQuestion, marks, report
from retrieval.types import Effort


class Command(BaseCommand):
    help = "Score recall on labelled conversations, in a scratch project that is removed afterwards."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="JSON lines, a JSON list, or LoCoMo's file; plain or gzip")
        parser.add_argument("--effort", type=Effort, choices=list(Effort), default=Effort.FAST)
        parser.add_argument("--project", help="take the policy of this project, whose memories are not touched")
        parser.add_argument("--json", action="store_true", dest="as_json", help="print JSON, with each missed question")
        parser.add_argument("--check", action="store_true", help="only read the file and say what it holds")

    def handle(
        self, *args: Any, file: Path, effort: Effort, project: str | None, as_json: bool, check: bool, **options: Any
    ) -> None:
        like = Project.objects.filter(name=project).first() if project else None
        if project and like is None:
            raise CommandError(f"--project: there is no project named {project!r}")
        try:
            conversations = read_conversations(file)
        except Refusal as error:
            raise CommandError(f"{file}: {error}") from None
        (self.stdout if check else self.stderr).write(_contents(conversations), str)
        if check:
            return

        # The scratch project is removed on SIGTERM as on Ctrl-C.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            answers = _run(conversations, like, effort)
        except Refusal as error:
            raise CommandError(error) from None
        except KeyboardInterrupt:
            raise CommandError("Stopped before the end; nothing was scored") from None
        self.stdout.write(_json(answers) if as_json else _table(report(answers)))


def _run(conversations: Sequence[LabelledConversation], like: Project | None, effort: Effort) -> list[ScoredQuestion]:
    with trial.scratch_project(like) as project, Progress(console=Console(stderr=True), transient=True) as progress:
        form(project, conversations, progress)
        questions = sum(len(one.questions) for one in conversations)
        return list(progress.track(trial.ask(project, conversations, effort), questions, description="Asking"))


def _contents(conversations: Sequence[LabelledConversation]) -> str:
    counts = {
        "subjects": len(conversations),
        "sessions": sum(len(one.observations) for one in conversations),
        "messages": sum(len(session.messages or ()) for one in conversations for session in one.observations),
        "questions": sum(len(one.questions) for one in conversations),
        "skipped (adversarial, or with no evidence)": sum(one.skipped for one in conversations),
    }
    return ", ".join(f"{name}: {count}" for name, count in counts.items() if count)


def _json(answers: Sequence[ScoredQuestion]) -> str:
    missed = [
        {"subject": answer.subject, "query": answer.question.query, "gold": answer.question.gold, "cited": answer.cited}
        for answer in answers
        if not marks(answer)[f"all@{DEPTH}"]
    ]
    return to_json(asdict(report(answers)) | {"missed": missed}, indent=2).decode()


def _table(scored: Report) -> str:
    table = score_table("category", [*scored.categories.items(), ("all", scored.overall)])
    return f"{table}Recall took {scored.p50_ms} ms at the median, {scored.p95_ms} ms at p95."
