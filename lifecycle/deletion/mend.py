"""A memory that quotes deleted words keeps what its other words still support."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import groupby
from uuid import UUID, uuid4

from lifecycle.deletion.cuts import Holes, blanked, closed_up, restates, says_something
from memories.formation.entities import describe
from memories.language.spans import Span
from memories.language.terms import terms
from memories.models import Candidate, Evidence, Family, Observation, Revision
from memories.revising import close_overtaken_reviews
from memories.search import index
from memories.vocabulary import Kind, Origin


@dataclass(frozen=True)
class Remains:
    """What is left of a revision. With no text, it goes."""

    text: str
    evidence: list[Evidence]


def mend(memories: Collection[UUID], holes: Holes, deleted_claims: Collection[str]) -> list[Family]:
    """Returns those of which something is left, for the caller to settle."""
    revisions = Revision.objects.filter(family__in=memories).select_related("family").prefetch_related("evidence")
    histories = groupby(revisions.order_by("family_id", "number"), key=lambda revision: revision.family)
    return [family for family, history in histories if _mend(family, list(history), holes, deleted_claims)]


def _mend(family: Family, revisions: list[Revision], holes: Holes, deleted_claims: Collection[str]) -> bool:
    remains = {
        revision.number: _remains(family, revision, holes, deleted_claims)
        for revision in revisions
        if any(map(holes.within, revision.evidence.all()))
    }
    removed = {r.number: r.corrects for r in revisions if r.number in remains and not remains[r.number].text}
    if len(removed) == len(revisions):
        return False
    if family.current_revision.number in removed:
        close_overtaken_reviews(family)

    for revision in revisions:
        left = remains.get(revision.number) or Remains(revision.text, list(revision.evidence.all()))
        # What a removed correction had retracted stays retracted, where a later correction stands.
        corrects = revision.corrects
        while corrects in removed:
            corrects = removed[corrects]
        if revision.number in removed:
            revision.delete()
        elif (left.text, corrects) != (revision.text, revision.corrects):
            _rewrite(revision, left, corrects, last=revision is revisions[-1])
        elif revision.number in remains:
            revision.evidence.all().delete()
            Evidence.objects.bulk_create(left.evidence, ignore_conflicts=True)

    _follow_evidence(family)
    return True


def _remains(family: Family, revision: Revision, holes: Holes, deleted_claims: Collection[str]) -> Remains:
    rows = sorted(revision.evidence.all(), key=lambda row: (row.observed_at, row.pk))
    intact = [row for row in rows if not holes.within(row)]
    cut = [row for row in rows if holes.within(row)]
    trimmed = [_trimmed(row, holes.within(row)) for row in cut]

    if family.kind == Kind.EPISODIC:
        kept = intact + [row for row in trimmed if says_something(row.quote)]
        for whole, rest in zip(cut, trimmed, strict=True):
            if closed_up(whole.quote) == closed_up(revision.text):
                return Remains(closed_up(rest.quote) if says_something(rest.quote) else "", kept)
    elif deleted_claims and not restates(revision.text, deleted_claims):
        # With no word left, a quote still says which observation the fact rests on.
        return Remains(revision.text, intact + [row for row in trimmed if row.quote.strip()] or trimmed)
    else:
        kept = intact

    if not kept:
        return Remains("", [])
    # "I have a cat" may be all the evidence left for "I have a cat named Miso".
    unsupported = _terms_in(cut) - _terms_in(kept)
    return Remains(revision.text if unsupported.isdisjoint(terms(revision.text)) else _wording(kept[0]), kept)


def _terms_in(evidence: Sequence[Evidence]) -> set[str]:
    return {term for row in evidence for term in terms(row.quote)}


def _wording(row: Evidence) -> str:
    read = Candidate.objects.filter(observation=row.observation_id, part=row.part, start=row.start, end=row.end)
    text = read.filter(family=row.revision.family_id).values_list("text", flat=True).first()
    return text or closed_up(row.quote)


def _trimmed(row: Evidence, spans: Sequence[Span]) -> Evidence:
    rest = copy(row)
    rest.quote = blanked(row.quote, spans)
    if rest.quote.strip():
        inside = Span(0, len(rest.quote)).stripped(rest.quote)
        rest.quote, rest.start, rest.end = inside.of(rest.quote), row.start + inside.start, row.start + inside.end
    return rest


def _rewrite(old: Revision, left: Remains, corrects: int | None, *, last: bool) -> None:
    """A revision cannot be updated, so another takes its place."""
    fields = {field.attname: getattr(old, field.attname) for field in Revision._meta.concrete_fields}
    new = Revision(**fields | {"id": uuid4(), "text": left.text, "corrects": corrects})
    new.family = old.family
    if new.text != old.text:
        # With a new number, an edit that began from the old words is refused as stale.
        new.number += last
        new.meant_from = new.meant_until = None
        new.reason = "Reworded, because some of the words that it rested on were deleted."
        describe(new)
        if old.valid_from == old.meant_from != new.meant_from:
            new.valid_from = new.said_at
    old.delete()
    new.save(force_insert=True)
    for row in left.evidence:
        row.revision = new
    Evidence.objects.bulk_create(left.evidence, ignore_conflicts=True)
    if not new.family.archived_at:
        index.add([new], index.prepare([new.text]))


def _follow_evidence(family: Family) -> None:
    """Take from the evidence that is left what the family had taken from the evidence that went."""
    evidence = Evidence.objects.filter(revision__family=family).order_by("observed_at", "pk")
    if family.kind != Kind.SEMANTIC or not (rows := list(evidence.values_list("observed_at", "observation"))):
        return
    family.last_seen_at = rows[-1][0]
    family.edited &= evidence.filter(observation__origin=Origin.OPERATOR).exists()
    cited = Observation.objects.filter(pk__in={observation for _, observation in rows}).order_by("observed_at")
    labels = list(cited.values_list("session", "metadata"))
    if family.session and all(session != family.session for session, _ in labels):
        family.session = labels[0][0]
    if family.metadata and all(metadata != family.metadata for _, metadata in labels):
        family.metadata = labels[0][1]
