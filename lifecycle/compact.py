"""Merging facts of low confidence that say the same, where admission was too unsure or never saw them side by side."""

from collections.abc import Sequence

import numpy as np
from django.db.models import Q

from lifecycle.batches import ACTOR, preceding, since_last_run
from memories.formation.identity.claims import read_claim
from memories.inference.entailment import Entailment, get_entailment
from memories.jobs.lease import Lease
from memories.models import Family, Review, Subject
from memories.models.family import FamilyQuerySet
from memories.revising import absorb, reassess
from memories.search import index
from memories.vocabulary import FactType, Kind

NEIGHBOURS = 3
LEAST_ENTAILMENT = 0.5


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
        peers = [other for other in alike if other not in merged and _shelf(other) == _shelf(fact)]
        for other in peers[:NEIGHBOURS]:
            keeper, lesser = sorted((other, fact), key=_informativeness, reverse=True)
            if covers(keeper.current_revision.text, lesser.current_revision.text, get_entailment()):
                _merge(lease, lesser, keeper)
                merged.add(lesser)
                if lesser == fact:
                    break


def covers(keeper: str, lesser: str, model: Entailment) -> bool:
    """Whether nothing is lost by keeping only the first. The model overlooks numbers, names and negation."""
    one, other = read_claim(keeper), read_claim(lesser)
    if one.too_long or other.too_long or one.language is not other.language:
        return False
    if any(getattr(one, trait) != getattr(other, trait) for trait in ("figures", "names", "negated", "tense", "owner")):
        return False
    return one.text == other.text or model.read(one.text, other.text).entails >= LEAST_ENTAILMENT


def _shelf(family: Family) -> tuple[object, ...]:
    return family.speaker, family.scope, family.type, family.metadata


def _informativeness(family: Family) -> int:
    return len(read_claim(family.current_revision.text).vocabulary)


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
