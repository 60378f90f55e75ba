"""Archived memories are out of the search tables, so a recall that asks for them indexes some on the spot."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np
from django.db.models import Case, Q, QuerySet, Value, When
from numpy.typing import NDArray

from memories.language.terms import terms
from memories.models import Family, Revision
from memories.models.family import WITHHELD
from memories.search import index
from memories.search.scan import Narrowing, Sheet
from memories.search.traits import TERM, TRAITS
from memories.timeline import current, timeline
from memories.vocabulary import Kind
from retrieval.understand import Query

# Each is embedded during the recall: those that share most words with the query, then the latest.
ARCHIVED_READ = 64
TERMS_SOUGHT = 16
# A stem may differ from its word in its last letter: allergi, allergy.
SHORTEST_STEM = 4


def archived_sheet(query: Query, narrowing: Narrowing, model: str, vector: NDArray[np.float32] | None) -> Sheet:
    families = _likeliest(_admitted(narrowing), query).prefetch_related("revisions")[:ARCHIVED_READ]
    revisions = [revision for family in families if (revision := _in_force(family, narrowing))]
    entries = [index.entry_of(revision, Counter(terms(revision.text))) for revision in revisions]
    return Sheet(
        entry_ids=np.zeros(len(entries), dtype=np.int64),
        traits=np.frombuffer(b"".join(entry.traits for entry in entries), TRAITS),
        terms=np.frombuffer(b"".join(entry.terms for entry in entries), TERM),
        cosines=_cosines([revision.text for revision in revisions], model, vector),
        speakers=frozenset(entry.speaker for entry in entries if entry.speaker),
    )


def _admitted(narrowing: Narrowing) -> QuerySet[Family]:
    families = Family.objects.filter(subject__in=narrowing.subject_ids, kind__in=narrowing.kinds)
    families = families.filter(~WITHHELD, archived_at__isnull=False)
    families = families.exclude(pk__in=narrowing.excluded)
    if narrowing.within is not None:
        families = families.filter(pk__in=narrowing.within)
    for key, value in narrowing.scope.items():
        families = families.filter(Q(scope__contains={key: value}) | ~Q(scope__has_key=key))
    return families.filter(type__in=narrowing.types) if narrowing.types else families


def _likeliest(families: QuerySet[Family], query: Query) -> QuerySet[Family]:
    sought = [term[:-1] if len(term) > SHORTEST_STEM else term for term in list(query.terms)[:TERMS_SOUGHT]]
    hits = [Case(When(current_revision__text__icontains=term, then=len(term)), default=0) for term in sought]
    return families.alias(hits=reduce(add, hits, Value(0))).order_by("-hits", "-last_seen_at", "pk")


def _in_force(family: Family, narrowing: Narrowing) -> Revision | None:
    period = current(timeline(family.revisions.all()), narrowing.at)
    end = family.valid_until if period.revision.pk == family.current_revision_id else period.end
    if family.kind == Kind.SEMANTIC:
        begun = period.start <= narrowing.at
    else:
        begun = not narrowing.as_of or period.revision.said_at <= narrowing.at
    return period.revision if begun and (end is None or end > narrowing.at) else None


def _cosines(texts: Sequence[str], model: str, vector: NDArray[np.float32] | None) -> NDArray[np.float64]:
    if vector is None:
        return np.full(len(texts), np.nan)
    return np.array([(indexable.vectors @ vector).max() for indexable in index.prepare(texts, model)], dtype=float)
