"""When each revision of a family holds. Pure, and blind to the order of arrival."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from memories.models import Revision
from memories.models.revision import SYSTEM
from memories.vocabulary import Decision


@dataclass(frozen=True)
class Period:
    revision: Revision
    start: datetime
    end: datetime | None


def timeline(revisions: Iterable[Revision], lapses_at: datetime | None = None) -> list[Period]:
    """The unretracted revisions, earliest first, each holding until the next begins.

    A correction retracts its target and takes over its interval, and may begin it earlier.
    `lapses_at` ends a last period that states no end.
    """
    by_number = {revision.number: revision for revision in revisions}
    retracted = {revision.corrects for revision in by_number.values()}
    lineages = [_lineage(revision, by_number) for number, revision in by_number.items() if number not in retracted]
    lineages.sort(key=lambda lineage: (_order(_origin(lineage)), lineage[0].said_at, _order(lineage[0])))

    periods: list[Period] = []
    for lineage in lineages:
        start = _origin(lineage).valid_from
        if periods:
            periods[-1] = replace(periods[-1], end=min(periods[-1].end or start, start))
        periods.append(Period(lineage[0], start, _stated_end(lineage)))
    if periods and lapses_at and periods[-1].end is None:
        periods[-1] = replace(periods[-1], end=lapses_at)
    return periods


def current(periods: Sequence[Period], at: datetime) -> Period:
    """The latest period already in effect; the first, while all still wait."""
    return next((period for period in reversed(periods) if period.start <= at), periods[0])


def replaced_at(revision: Revision, periods: Sequence[Period]) -> datetime | None:
    """From when a revision's claim is no longer the family's. A refinement keeps the claim that it refines."""
    last = periods[-1].revision
    if revision.text == last.text:
        return last.valid_until if _closes(last) else None
    place = next((i for i, period in enumerate(periods) if period.revision.number == revision.number), None)
    if place is None:
        return revision.valid_from
    return next((p.start for p in periods[place + 1 :] if p.revision.decision != Decision.REFINEMENT), None)


def _lineage(revision: Revision, by_number: dict[int, Revision]) -> list[Revision]:
    """The revision, then what it corrects, and so on back."""
    lineage = [revision]
    while (target := lineage[-1].corrects) is not None and target in by_number:
        lineage.append(by_number[target])
    return lineage


def _origin(lineage: list[Revision]) -> Revision:
    return min(reversed(lineage), key=lambda revision: revision.valid_from)


def _stated_end(lineage: list[Revision]) -> datetime | None:
    """A person's correction states its end in full, so that it can also take one away."""
    return next((r.valid_until for r in lineage if r.valid_until or r.actor != SYSTEM), None)


def _closes(revision: Revision) -> bool:
    """It restates a fact with an end, because another family's fact has taken its place."""
    return revision.decision == Decision.SUPERSESSION and revision.corrects is not None


def _order(revision: Revision) -> tuple[datetime, datetime, bool, int, int, str]:
    follows_another = revision.stated_change or revision.decision == Decision.REFINEMENT
    return revision.valid_from, revision.said_at, follows_another, revision.position, len(revision.text), revision.text
