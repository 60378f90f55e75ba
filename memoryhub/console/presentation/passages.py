"""An observation laid out for reading: each part with its candidates, and what those were compared with."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from memories.models import Candidate, Observation, Revision
from memories.parts import Part
from memories.vocabulary import Decision, Kind
from memoryhub.console.presentation.marking import TextRun, highlight

Compared = tuple[Candidate, list[dict[str, Any]]]


@dataclass(frozen=True)
class ShownPassage:
    # None once the content has passed retention.
    part: Part | None
    pieces: list[TextRun]
    candidates: list[Compared]


def shown_passages(observation: Observation) -> list[ShownPassage]:
    candidates = list(observation.candidates.exclude(family__deleting=True).order_by("part", "start", "kind", "id"))
    others = {pair["memory_id"] for candidate in candidates for pair in candidate.comparisons}
    revisions = Revision.objects.filter(family__in=observation.subject.families.visible().filter(pk__in=others))
    texts = {(str(family), number): text for family, number, text in revisions.values_list("family", "number", "text")}

    by_part: dict[int, list[Compared]] = defaultdict(list)
    for candidate in candidates:
        pairs = [pair | {"text": texts.get((pair["memory_id"], pair["revision"]))} for pair in candidate.comparisons]
        by_part[candidate.part].append((candidate, pairs))
    if observation.purged_at:
        return [ShownPassage(None, [], compared) for compared in by_part.values()]
    return [_passage(part, by_part[number]) for number, part in enumerate(observation.parts)]


def _passage(part: Part, compared: list[Compared]) -> ShownPassage:
    facts = [one.span for one, _ in compared if one.kind == Kind.SEMANTIC and one.decision != Decision.REJECTED]
    return ShownPassage(part, highlight(part.text, facts), compared)
