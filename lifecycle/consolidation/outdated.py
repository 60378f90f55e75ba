"""Finding episodes that mention a fact's old value, so that no pattern quotes them after the fact has changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memories.models import Evidence, Family, Revision
from memories.models.family import SHARED
from memories.text.details import names_in, numbers_in
from memories.text.intent import NEGATION
from memories.text.terms import fold, terms
from memories.timeline import replaced_at, timeline
from memories.vocabulary import Kind

# Only the most recently changed facts are read, which bounds the cost of a pattern.
MOST_CHANGED_FACTS = 200


@dataclass(frozen=True)
class FactChange:
    """When deploys move from Tuesdays to Thursdays, `shared` is "deploy" and `lost` is "Tuesday"."""

    shared: frozenset[str]
    lost: frozenset[str]
    at: datetime

    def outdates(self, words: frozenset[str]) -> bool:
        return not (words.isdisjoint(self.shared) or words.isdisjoint(self.lost))


def change_between(before: str, after: str, at: datetime) -> FactChange:
    old, new = _words(before), _words(after)
    # The new text may name the old value too: "on Thursdays instead of Tuesdays".
    values = [numbers_in(text) | names_in(text) for text in (before, after)]
    only_adds = after.startswith(before.rstrip(".。")) and not NEGATION.search(fold(after[len(before) - 1 :]))
    lost = values[0] - values[1] or (values[0] if values[0] != values[1] and not only_adds else None)
    lost = lost or old - new
    return FactChange(old & new - lost, lost, at)


def _words(text: str) -> frozenset[str]:
    return numbers_in(text).union(terms(text))


def changed_facts(subject_id: int) -> QuerySet[Family]:
    revised = Revision.objects.filter(family=OuterRef("pk"), number__gt=1)
    return Family.objects.visible().filter(Exists(revised), subject=subject_id, kind=Kind.SEMANTIC, derived=False)


def still_true(evidence: Sequence[Evidence]) -> list[Evidence]:
    """Filter out the quotes that a changed fact has outdated. All quotes must share one speaker and scope."""
    changes = list(changes_for(evidence[0].revision.family)) if evidence else []
    return [row for row in evidence if not is_outdated(row.quote, row.observed_at, changes)]


def is_outdated(text: str, said_at: datetime, changes: Sequence[FactChange]) -> bool:
    later = [change for change in changes if change.at > said_at]
    words = _words(text) if later else frozenset()
    return any(change.outdates(words) for change in later)


def changes_for(like: Family) -> Iterator[FactChange]:
    """The changes that bear on memories with this one's speaker and scope."""
    facts = changed_facts(like.subject_id).filter(Q(speaker=like.speaker) | SHARED, scope__contained_by=like.scope)
    for fact in facts.order_by("-updated_at").prefetch_related("revisions")[:MOST_CHANGED_FACTS]:
        periods = timeline(fact.revisions.all())
        for revision in fact.revisions.all():
            if (at := replaced_at(revision, periods)) and at <= timezone.now():
                latest = periods[-1].revision
                # A correction holds from before it was said, and what was said until then was as wrong.
                yield change_between(revision.text, latest.text, max(at, latest.said_at))
