"""Keeps a keyed family's history the same in whatever order its values arrive."""

from memories.models import Candidate, Evidence, Family, Revision
from memories.revising import restate
from memories.timeline import timeline
from memories.vocabulary import Decision, Kind


def put_in_order(family: Family) -> None:
    """A repeat is kept as evidence only. Where a late value lands between the two, the repeat is a revision after all.

    With A in January and again in March, B from February must not become current.
    """
    revisions = list(family.revisions.all())
    if len(revisions) < 2 or family.edited:
        return
    for statement, source, evidence in _statements(family, revisions):
        periods = [period.revision for period in timeline([*revisions, statement])]
        place = next(i for i, revision in enumerate(periods) if revision is statement)
        if not any(_value(revision) == _value(source) for revision in _beside(periods, place)):
            reason = "It was stated again on the other side of a value that arrived late."
            revisions.append(restate(statement, family, Decision.SUPERSESSION, reason, evidence=[evidence]))


def _beside(revisions: list[Revision], place: int) -> list[Revision]:
    return revisions[max(place - 1, 0) : place] + revisions[place + 1 : place + 2]


def _value(revision: Revision) -> object:
    return revision.text.casefold(), revision.valid_until


def _statements(family: Family, revisions: list[Revision]) -> list[tuple[Revision, Revision, Evidence]]:
    """Each time that an unretracted value was stated under the key, as an unsaved revision; earliest first."""
    standing = {period.revision.pk: period.revision for period in timeline(revisions)}
    evidence = list(Evidence.objects.filter(revision__in=standing))
    candidates = Candidate.objects.filter(
        observation__in={row.observation_id for row in evidence}, kind=Kind.SEMANTIC, key=family.key
    )
    stated = {(c.observation_id, c.part): c for c in candidates.only("observation", "part", "position", "valid_from")}
    statements = []
    for row in evidence:
        if candidate := stated.get((row.observation_id, row.part)):
            source = standing[row.revision_id]
            statement = Revision(
                number=0,
                text=source.text,
                valid_from=candidate.valid_from or row.observed_at,
                valid_until=source.valid_until,
                stated_change=source.stated_change,
                said_at=row.observed_at,
                position=candidate.position,
                utc_offset=source.utc_offset,
            )
            statements.append((statement, source, row))
    return sorted(statements, key=lambda found: (found[0].valid_from, found[0].said_at, found[0].position))
