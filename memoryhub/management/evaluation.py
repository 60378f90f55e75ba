"""What the commands `evaluate` and `fit` both show."""

from collections.abc import Sequence

from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from memories.models import Project
from retrieval.evaluation import trial
from retrieval.evaluation.conversations import LabelledConversation
from retrieval.evaluation.scoring import Scores


def form(project: Project, conversations: Sequence[LabelledConversation], progress: Progress) -> None:
    forming = progress.add_task("Forming", total=sum(len(one.observations) for one in conversations))
    trial.ingest(project, conversations)
    trial.wait_until_formed(project, lambda finished: progress.update(forming, completed=finished))
    progress.remove_task(forming)


def score_table(heading: str, rows: Sequence[tuple[str, Scores]]) -> str:
    measures = list(dict.fromkeys(measure for _, scores in rows for measure in scores.measures))
    table = Table(heading, "questions", *measures, box=None, pad_edge=False)
    for name, scores in rows:
        table.add_row(Text(name), str(scores.questions), *(str(scores.measures.get(one, "")) for one in measures))
    console = Console(width=120, color_system=None)
    with console.capture() as captured:
        console.print(table)
    return captured.get()
