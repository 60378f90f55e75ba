"""Computes when each revision of a family holds. Pure, and independent of the order of arrival."""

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
    predecessors = _predecessors(by_number)
    retracted = {revision.corrects for revision in by_number.values()} | {one.number for one in predecessors.values()}
    lineages = [_lineage(revision, predecessors) for number, revision in by_number.items() if number not in retracted]
    lineages.sort(key=_lineage_order)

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
    """When a revision's claim was replaced, or None if it still holds. A refinement does not replace it."""
    last = periods[-1].revision
    if revision.text == last.text:
        return last.valid_until if _closes(last) else None
    place = next((i for i, period in enumerate(periods) if period.revision.number == revision.number), None)
    if place is None:
        return revision.valid_from
    return next((p.start for p in periods[place + 1 :] if p.revision.decision != Decision.REFINEMENT), None)


def _predecessors(by_number: dict[int, Revision]) -> dict[int, Revision]:
    """By number, the revision whose place each correction takes.

    That is its target, except where it undoes a review's "it changed". It then retracts the change, and takes the
    place of the revision that it restates, which the change had left standing.
    """
    predecessors: dict[int, Revision] = {}
    standing: dict[int, Revision] = {}
    for number, revision in sorted(by_number.items()):
        target = by_number.get(revision.corrects) if revision.corrects is not None else None
        if target:
            predecessors[number] = target
            standing.pop(target.number, None)
        if revision.actor != SYSTEM and revision.decision == Decision.REVISION and (not target or _is_decided(target)):
            restated = [earlier for earlier in standing.values() if _statement(earlier) == _statement(revision)]
            if restated:
                predecessors[number] = standing.pop(restated[-1].number)
        standing[number] = revision
    return predecessors


def _statement(revision: Revision) -> tuple[str, datetime, datetime, int]:
    return revision.text, revision.valid_from, revision.said_at, revision.position


def _is_decided(change: Revision) -> bool:
    return change.actor != SYSTEM and change.decision == Decision.SUPERSESSION and change.corrects is None


def _lineage(revision: Revision, predecessors: dict[int, Revision]) -> list[Revision]:
    """The revision, then the one whose place it took, and so on back."""
    lineage = [revision]
    while predecessor := predecessors.get(lineage[-1].number):
        lineage.append(predecessor)
    return lineage


def _lineage_order(lineage: list[Revision]) -> tuple[object, ...]:
    """Of two corrections of one revision, a person's latest holds."""
    last = lineage[0]
    return _order(_origin(lineage)), last.number if last.actor != SYSTEM else 0, last.said_at, _order(last)


def _origin(lineage: list[Revision]) -> Revision:
    return min(reversed(lineage), key=lambda revision: revision.valid_from)


def _stated_end(lineage: list[Revision]) -> datetime | None:
    """The latest stated end in the lineage. An operator's correction with no end removes an earlier one."""
    return next((r.valid_until for r in lineage if r.valid_until or r.actor != SYSTEM), None)


def _closes(revision: Revision) -> bool:
    """Whether the revision ends a fact that another family's fact has replaced."""
    return revision.decision == Decision.SUPERSESSION and revision.corrects is not None


def _order(revision: Revision) -> tuple[datetime, datetime, bool, int, int, str]:
    follows_another = revision.stated_change or revision.decision == Decision.REFINEMENT
    return revision.valid_from, revision.said_at, follows_another, revision.position, len(revision.text), revision.text
