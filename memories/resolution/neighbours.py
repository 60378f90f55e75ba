"""The known facts that a statement is worth comparing with, and where it falls in the history of each."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Q, QuerySet
from django.db.models.functions import Left

from memories.models import Family, Revision
from memories.models.family import SHARED, is_shared
from memories.resolution.assertion import Assertion
from memories.resolution.compare import LONGEST_COMPARED_BYTES
from memories.search import index
from memories.text.terms import terms
from memories.timeline import Period, timeline
from memories.vocabulary import ADDITIVE_TOPICS, TIES, TOPIC_GROUPS, Cue, FactType, Kind

# How many facts each way of searching puts forward.
SEARCH_DEPTH = 20
RANK_DAMPING = 5
MOST_SCORED = 2000
# Facts on the statement's own topic are compared whatever their rank, up to this many.
MOST_ON_ONE_TOPIC = 5


@dataclass(frozen=True)
class Neighbour:
    family: Family
    # The periods on either side of the statement. There is an `after` only where the statement arrives late.
    before: Period | None
    after: Period | None
    similarity: float | None = None

    @property
    def periods(self) -> list[Period]:
        return [period for period in (self.before, self.after) if period]

    @property
    def nearest(self) -> Period:
        period = self.before or self.after
        assert period is not None, "a family has a revision"
        return period


def peers(assertion: Assertion) -> QuerySet[Family]:
    """The facts of the same scope and speaker, or team. Two keys are two slots, whatever they hold."""
    own = Q(speaker=assertion.speaker)
    facts = Family.objects.visible().filter(
        own | SHARED if is_shared(assertion.type, assertion.about, assertion.topic) else own,
        subject_id=assertion.subject_id,
        kind=Kind.SEMANTIC,
        scope=assertion.scope,
    )
    return facts.filter(key__in=("", assertion.key)) if assertion.key else facts.filter(_same_person(assertion))


def _same_person(assertion: Assertion) -> Q:
    """News of one person changes no fact about another, unless both say who is in the speaker's life."""
    is_tie = assertion.topic in TIES
    # A loss or a parting may end any fact about whoever is gone.
    if not assertion.about or (is_tie and assertion.cue is Cue.ENDING and not assertion.referent):
        return Q()
    theirs = Q(entity__in=assertion.referent.entities) if assertion.referent else Q(entity=None)
    return theirs | Q(about="") | Q(topic__in=TIES if is_tie else ()) | _naming_them(assertion)


def _naming_them(assertion: Assertion) -> Q:
    """News of somebody may end a fact of the speaker's that names them: "Wanda has left" after "I work under Wanda"."""
    name = assertion.referent.naming.name if assertion.referent and assertion.cue is not Cue.NONE else ""
    return Q(entity=None, current_revision__text__icontains=name) if len(name) > 1 else Q()


def holders_of_key(assertion: Assertion) -> list[Neighbour]:
    return _placed(peers(assertion).filter(key=assertion.key, merged_into=None), assertion) if assertion.key else []


def in_the_same_words(assertion: Assertion) -> list[Neighbour]:
    said = Revision.objects.filter(family__in=peers(assertion), text__iexact=assertion.text)
    families = list(said.values_list("family_id", flat=True))
    return _placed(Family.objects.filter(pk__in=families), assertion) if families else []


def procedures_near(assertion: Assertion, probe: index.Indexable) -> list[Neighbour]:
    procedures = peers(assertion).filter(type=FactType.PROCEDURE, merged_into=None, derived=False)
    alike = list(index.nearest(assertion.subject_id, procedures, probe, SEARCH_DEPTH))
    return _placed(
        procedures.filter(pk__in=alike + _by_words(assertion.text[:LONGEST_COMPARED_BYTES], procedures)), assertion
    )


def closest(assertion: Assertion, probe: index.Indexable, count: int) -> list[Neighbour]:
    """By topic and person, then by rank; never by a least cosine, since two employers can lie far apart."""
    facts = peers(assertion).filter(merged_into=None)
    if assertion.type != FactType.PROCEDURE:
        # News of one step must not retire all the others.
        facts = facts.exclude(type=FactType.PROCEDURE)
    topics = _topics_at_stake(assertion)
    recent = facts.filter(topic__in=topics).exclude(topic="").order_by("-last_seen_at", "pk")
    on_topic = {pk: (topic, about) for pk, topic, about in recent.values_list("pk", "topic", "about")[:MOST_SCORED]}

    cosines = index.nearest(assertion.subject_id, facts, probe, SEARCH_DEPTH)
    ranks: defaultdict[UUID, float] = defaultdict(float)
    for found in (cosines, _by_words(assertion.claim.text, facts)):
        for rank, family_id in enumerate(found):
            ranks[family_id] += 1 / (RANK_DAMPING + rank)

    def remoteness(pk: UUID) -> tuple[bool, bool, float]:
        return on_topic[pk][1] != assertion.about, on_topic[pk][0] != assertion.topic, -ranks.get(pk, 0)

    chosen = (
        sorted(ranks, key=ranks.__getitem__, reverse=True)[:count]
        + sorted(on_topic, key=remoteness)[:MOST_ON_ONE_TOPIC]
    )
    placed = (
        replace(near, similarity=cosines.get(near.family.pk))
        for near in _placed(Family.objects.visible().filter(pk__in=chosen), assertion)
    )
    return sorted(placed, key=lambda near: -ranks.get(near.family.pk, 0))


def _topics_at_stake(assertion: Assertion) -> Sequence[str]:
    if assertion.cue is Cue.NONE and assertion.topic in ADDITIVE_TOPICS:
        return ()
    return next((group for group in TOPIC_GROUPS if assertion.topic in group), (assertion.topic,))


def _by_words(text: str, facts: QuerySet[Family]) -> list[UUID]:
    """The rarer a shared word, the more it counts. It reads the revisions, since archived facts are in no index."""
    # Without its last letter, a stem such as "allergi" or "live" begins every form of its word.
    stems = {word[:-1] if len(word) > 3 and word.isalpha() else word for word in terms(text)}
    patterns = [rf"(?<![a-z]){re.escape(stem)}" if stem.isascii() else re.escape(stem) for stem in sorted(stems)]
    if not patterns:
        return []
    sharing = facts.filter(current_revision__text__iregex="|".join(patterns)).order_by("-last_seen_at")
    rows = list(sharing.values_list("pk", Left("current_revision__text", LONGEST_COMPARED_BYTES))[:MOST_SCORED])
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
