"""The known facts that a statement is worth comparing with, and where it falls in the history of each."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.functions import Left

from memories.formation.identity.assertion import Assertion
from memories.formation.identity.claims import LONGEST_CLAIM_BYTES, Claim, read_claim
from memories.models import Family, Revision
from memories.search import index
from memories.timeline import Period, timeline
from memories.vocabulary import Kind

# How many facts each way of searching puts forward. Code reads them all; the model sees only the closest few.
SEARCH_DEPTH = 20
RANK_DAMPING = 5
MOST_SCORED = 2000
# Facts on the statement's own matter are compared whatever their rank, up to this many.
MOST_ON_ONE_MATTER = 6


@dataclass(frozen=True)
class Neighbour:
    family: Family
    # The periods on either side of the statement. There is an `after` only where the statement arrives late.
    before: Period | None
    after: Period | None

    @property
    def nearest(self) -> Period:
        period = self.before or self.after
        assert period is not None, "a family has a revision"
        return period


def peers(assertion: Assertion) -> QuerySet[Family]:
    """The facts of the same speaker and scope. Two keys are two slots, whatever they hold."""
    facts = Family.objects.visible().filter(
        subject_id=assertion.subject_id, kind=Kind.SEMANTIC, speaker=assertion.speaker, scope=assertion.scope
    )
    return facts.filter(key__in=("", assertion.key)) if assertion.key else facts


def holders_of_key(assertion: Assertion) -> list[Neighbour]:
    return _placed(peers(assertion).filter(key=assertion.key, merged_into=None), assertion) if assertion.key else []


def in_the_same_words(assertion: Assertion) -> list[Neighbour]:
    said = Revision.objects.filter(family__in=peers(assertion), text__iexact=assertion.text)
    return _placed(Family.objects.filter(pk__in=said.values("family_id")), assertion)


def closest(assertion: Assertion, claim: Claim, probe: index.Indexable, count: int) -> list[Neighbour]:
    """By rank, not by a least cosine: two employers can be as far apart as two strangers."""
    facts = peers(assertion).filter(merged_into=None)
    by_vector = [revision.family_id for revision, _ in index.nearest(assertion.subject_id, facts, probe, SEARCH_DEPTH)]
    ranks: defaultdict[UUID, float] = defaultdict(float)
    for found in (by_vector, _by_words(claim, facts)):
        for rank, family_id in enumerate(dict.fromkeys(found)):
            ranks[family_id] += 1 / (RANK_DAMPING + rank)
    ranked = sorted(_placed(facts.filter(pk__in=ranks), assertion), key=lambda near: -ranks[near.family.pk])
    on_the_matter = [near for near in ranked if _on_one_matter(claim, read_claim(near.nearest.revision.text))]
    chosen = {near.family.pk for near in ranked[:count] + on_the_matter[:MOST_ON_ONE_MATTER]}
    return [near for near in ranked if near.family.pk in chosen]


def _on_one_matter(one: Claim, other: Claim) -> bool:
    if one.owner != other.owner:
        return False
    ended = any(a.left and a.left <= b.vocabulary for a, b in ((one, other), (other, one)))
    return ended or one.shares_a_matter(other)


def _by_words(claim: Claim, facts: QuerySet[Family]) -> list[UUID]:
    """The rarer a shared word, the more it counts. It reads the revisions, since archived facts are in no index."""
    # Without its last letter, a stem such as "allergi" or "live" begins every form of its word.
    stems = {word[:-1] if len(word) > 3 and word.isalpha() else word for word in claim.words}
    patterns = [rf"(?<![a-z]){re.escape(stem)}" if stem.isascii() else re.escape(stem) for stem in sorted(stems)]
    if not patterns:
        return []
    sharing = facts.filter(current_revision__text__iregex="|".join(patterns)).order_by("-last_seen_at")
    rows = list(sharing.values_list("pk", Left("current_revision__text", LONGEST_CLAIM_BYTES))[:MOST_SCORED])
    scores: defaultdict[UUID, float] = defaultdict(float)
    for pattern in (re.compile(source, re.IGNORECASE) for source in patterns):
        holders = [family_id for family_id, text in rows if pattern.search(text)]
        for family_id in holders:
            scores[family_id] += 1 / len(holders)
    return sorted(scores, key=lambda family_id: -scores[family_id])[:SEARCH_DEPTH]


def _placed(families: Iterable[Family], assertion: Assertion) -> list[Neighbour]:
    by_id = {family.pk: family for family in sorted(families, key=lambda family: family.created_at)}
    revisions = defaultdict(list)
    for revision in Revision.objects.filter(family__in=by_id):
        revision.family = by_id[revision.family_id]
        revisions[revision.family_id].append(revision)
    return [place(by_id[pk], revisions[pk], assertion) for pk in by_id if revisions[pk]]


def place(family: Family, revisions: list[Revision], assertion: Assertion) -> Neighbour:
    periods = timeline(revisions)
    if assertion.key or assertion.dated:
        earlier = [period.revision.number for period in timeline([*revisions, assertion.draft()])].index(0)
    else:
        earlier = sum(not _said_later(period, assertion) for period in periods)
    return Neighbour(family, periods[earlier - 1] if earlier else None, next(iter(periods[earlier:]), None))


def _said_later(period: Period, assertion: Assertion) -> bool:
    """Of two statements of one moment, the one that tells of a change is the later."""
    known, draft = period.revision, assertion.draft()
    mine = (max(draft.said_at, draft.valid_from), draft.stated_change)
    return (max(known.said_at, period.start), known.stated_change) > mine
