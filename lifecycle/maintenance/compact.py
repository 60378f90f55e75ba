"""Merging duplicate facts of low confidence that resolution kept apart or never compared."""

from collections.abc import Sequence

import numpy as np
from django.db.models import Q

from lifecycle.batches import ACTOR, preceding, since_last_run
from memories.history.revising import absorb, reassess
from memories.jobs.lease import Lease
from memories.models import Family, Review, Subject
from memories.models.family import FamilyQuerySet
from memories.resolution.compare import Claim, keeps_details
from memories.resolution.relations.classifiers import get_classifier
from memories.resolution.relations.relation import FactPair, Label, RelationClassifier
from memories.search import index
from memories.text.script import language_of
from memories.text.terms import terms
from memories.vocabulary import FactType, Kind

NEIGHBOURS = 3
SAME_FROM = 0.5


def compactable(subject: Subject) -> FamilyQuerySet:
    facts = Family.objects.recallable().filter(subject=subject, kind=Kind.SEMANTIC, key="", derived=False)
    untouched = facts.filter(pinned=False, edited=False, disputed=False, current_revision__valid_until=None)
    low = untouched.filter(confidence__lte=subject.project.policy.lifecycle.compaction_confidence)
    return low.exclude(type=FactType.SAFETY)


def may_compact(subject: Subject) -> FamilyQuerySet:
    return since_last_run(compactable(subject), subject)


def compact(lease: Lease, batch: Sequence[Family]) -> None:
    pool = [*preceding(compactable(lease.subject), batch), *batch]
    vectors = index.vectors_of([family.pk for family in pool])
    pool = [family for family in pool if family.pk in vectors]
    matrix = np.array([vectors[family.pk] for family in pool])
    least, new, merged = lease.job.project.policy.lifecycle.compaction_similarity, set(batch), set[Family]()

    for place, fact in enumerate(pool):
        if fact not in new:
            continue
        cosines = matrix[:place] @ matrix[place]
        alike = (pool[i] for i in sorted(np.flatnonzero(cosines >= least), key=lambda i: -cosines[i]))
        peers = [other for other in alike if other not in merged and _merge_group(other) == _merge_group(fact)]
        for other in peers[:NEIGHBOURS]:
            keeper, lesser = sorted((other, fact), key=_informativeness, reverse=True)
            if covers(keeper.current_revision.full_text, lesser.current_revision.full_text, get_classifier()):
                _merge(lease, lesser, keeper)
                merged.add(lesser)
                if lesser == fact:
                    break


def covers(keeper: str, lesser: str, classifier: RelationClassifier) -> bool:
    """Whether nothing is lost by keeping only the first."""
    kept, dropped = Claim(keeper), Claim(lesser)
    if not (kept.is_comparable and dropped.is_comparable) or language_of(keeper) is not language_of(lesser):
        return False
    if not (keeps_details(kept, dropped) and keeps_details(dropped, kept)):
        return False
    return keeper == lesser or classifier.classify([FactPair(keeper, lesser)])[0].chance_of(Label.SAME) >= SAME_FROM


def _merge_group(family: Family) -> tuple[object, ...]:
    return family.speaker, family.scope, family.type, family.about, family.entity_id, family.metadata


def _informativeness(family: Family) -> int:
    return len(set(terms(family.current_revision.full_text)))


def _merge(lease: Lease, lesser: Family, keeper: Family) -> None:
    pair = (lesser.pk, keeper.pk)
    with lease.step():
        judged = Q(current_revision__in=(lesser.current_revision_id, keeper.current_revision_id))
        fresh = Family.objects.recallable().filter(judged, pinned=False, disputed=False).in_bulk(pair)
        # A person who kept both has decided that they differ.
        if len(fresh) == 2 and not Review.objects.filter(existing__in=pair, rival__in=pair).exists():
            keeper, revision = fresh[keeper.pk], fresh[keeper.pk].current_revision
            revision.family = keeper
            absorb(fresh[lesser.pk], revision, actor=ACTOR, reason="Compacted: another fact says the same or more.")
            reassess(keeper)
