"""An episode may assume a fact's old value without stating the fact. Once that has changed, no pattern may quote it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from memories.formation.identity.claims import read_claim, words_of
from memories.models import Evidence, Family, Revision
from memories.timeline import replaced_at, timeline
from memories.vocabulary import Kind

# The latest that are read, which bounds the cost of a pattern.
MOST_CHANGED_FACTS = 200


@dataclass(frozen=True)
class Change:
    """When deploys move from Tuesdays to Thursdays, the matter is "deploy" and the lost value is "Tuesday"."""

    matter: frozenset[str]
    lost: frozenset[str]
    at: datetime

    def overtakes(self, text: str, said_at: datetime) -> bool:
        words = set(words_of(text))
        return said_at < self.at and not (words.isdisjoint(self.matter) or words.isdisjoint(self.lost))


def change_between(before: str, after: str, at: datetime) -> Change:
    old, new = read_claim(before), read_claim(after)
    # The news may name the old value too: "on Thursdays instead of Tuesdays".
    values = [claim.figures | claim.names for claim in (old, new)]
    lost = (values[0] - values[1] or values[0]) if values[0] and values[0] != values[1] else None
    lost = lost or old.vocabulary - new.vocabulary
    return Change(old.vocabulary & new.vocabulary - lost, lost, at)


def changed_facts(subject_id: int) -> QuerySet[Family]:
    revised = Revision.objects.filter(family=OuterRef("pk"), number__gt=1)
    return Family.objects.visible().filter(Exists(revised), subject=subject_id, kind=Kind.SEMANTIC, derived=False)


def still_true(evidence: Sequence[Evidence]) -> list[Evidence]:
    """Of a pattern's quotes, which have one speaker and scope, those that no change of a fact has overtaken."""
    changes = list(_changes(evidence[0].revision.family)) if evidence else []
    return [row for row in evidence if not any(change.overtakes(row.quote, row.observed_at) for change in changes)]


def _changes(like: Family) -> Iterator[Change]:
    facts = changed_facts(like.subject_id).filter(speaker=like.speaker, scope__contained_by=like.scope)
    for fact in facts.order_by("-updated_at").prefetch_related("revisions")[:MOST_CHANGED_FACTS]:
        periods = timeline(fact.revisions.all())
        for revision in fact.revisions.all():
            if (at := replaced_at(revision, periods)) and at <= timezone.now():
                latest = periods[-1].revision
                # A correction holds from before it was said, and what was said until then was as wrong.
                yield change_between(revision.text, latest.text, max(at, latest.said_at))
