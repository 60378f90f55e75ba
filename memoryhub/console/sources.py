"""A memory's evidence, each quote in the place where it was said."""

from dataclasses import dataclass

from memories.models import Evidence, Family
from memories.records import speaker_name
from memoryhub.console.marking import Mark, Piece, excerpt


@dataclass(frozen=True)
class Source:
    evidence: Evidence
    speaker: str
    pieces: list[Piece]


def sources_of(family: Family, limit: int) -> list[Source]:
    """Latest first. A span that several revisions cite is shown once, for the last of them."""
    cited = Evidence.objects.filter(revision__family=family)
    once = cited.order_by("observation", "part", "start", "-revision__number").distinct("observation", "part", "start")
    rows = Evidence.objects.filter(pk__in=once.values("pk")).select_related("observation", "revision")
    return [_source(row, family.subject.name) for row in rows.order_by("-observed_at", "part", "start")[:limit]]


def _source(evidence: Evidence, subject_name: str) -> Source:
    observation = evidence.observation
    if observation.purged_at:
        return Source(evidence, "", [Piece(evidence.quote, Mark.QUOTED)])
    part = observation.part(evidence.part)
    return Source(
        evidence, speaker_name(part.speaker, part.role or "", subject_name), excerpt(part.text, evidence.span)
    )
