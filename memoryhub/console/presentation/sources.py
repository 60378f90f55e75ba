"""A memory's evidence, with each quote shown in its surrounding text."""

from dataclasses import dataclass

from memories.history.records import speaker_name
from memories.models import Evidence, Family
from memoryhub.console.presentation.marking import Highlight, TextRun, excerpt


@dataclass(frozen=True)
class Source:
    evidence: Evidence
    speaker: str
    pieces: list[TextRun]


def sources_of(family: Family, limit: int) -> list[Source]:
    """Latest first. A span that several revisions cite is shown once, for the last of them."""
    cited = Evidence.objects.filter(revision__family=family)
    once = cited.order_by("observation", "part", "start", "-revision__number").distinct("observation", "part", "start")
    rows = Evidence.objects.filter(pk__in=once.values("pk")).select_related("observation", "revision")
    return [_source(row, family.subject.name) for row in rows.order_by("-observed_at", "part", "start")[:limit]]


def _source(evidence: Evidence, subject_name: str) -> Source:
    observation = evidence.observation
    if observation.purged_at:
        return Source(evidence, "", [TextRun(evidence.quote, Highlight.QUOTED)])
    part = observation.part(evidence.part)
    return Source(
        evidence, speaker_name(part.speaker, part.role or "", subject_name), excerpt(part.text, evidence.span)
    )
