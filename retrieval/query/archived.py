"""Archived memories are out of the search tables, so a recall that asks for them indexes some on the spot."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np
from django.db.models import Case, Q, QuerySet, Value, When
from numpy.typing import NDArray

from memories.history.withdrawal.refinements import ever_true
from memories.models import Family, Revision
from memories.models.family import WITHHELD
from memories.search import index
from memories.search.scan import Filters, ScanResult
from memories.search.traits import TERM, TRAITS
from memories.text.terms import terms
from memories.timeline import current, timeline
from memories.vocabulary import Kind
from retrieval.query.understand import Query

# Each is embedded during the recall: those that share most words with the query, then the latest.
MAX_ARCHIVED = 64
TERMS_SOUGHT = 16
# A stem may differ from its word in its last letter: allergi, allergy.
SHORTEST_STEM = 4


def scan_archived(query: Query, filters: Filters, model: str, vector: NDArray[np.float32] | None) -> ScanResult:
    families = _likeliest(_filtered(filters), query).prefetch_related("revisions")[:MAX_ARCHIVED]
    revisions = [revision for family in families if (revision := _in_force(family, filters))]
    entries = [index.entry_of(revision, Counter(terms(revision.full_text))) for revision in revisions]
    return ScanResult(
        entry_ids=np.zeros(len(entries), dtype=np.int64),
        traits=np.frombuffer(b"".join(entry.traits for entry in entries), TRAITS),
        terms=np.frombuffer(b"".join(entry.terms for entry in entries), TERM),
        cosines=_cosines([revision.full_text for revision in revisions], model, vector),
        speakers=frozenset(entry.speaker for entry in entries if entry.speaker),
    )


def _filtered(filters: Filters) -> QuerySet[Family]:
    families = Family.objects.filter(subject__in=filters.subject_ids, kind__in=filters.kinds)
    families = families.filter(~WITHHELD, filters.criteria.condition(), archived_at__isnull=False)
    families = families.exclude(pk__in=filters.excluded)
    if filters.within is not None:
        families = families.filter(pk__in=filters.within)
    for key, value in filters.scope.items():
        families = families.filter(Q(scope__contains={key: value}) | ~Q(scope__has_key=key))
    return families.filter(type__in=filters.types) if filters.types else families


def _likeliest(families: QuerySet[Family], query: Query) -> QuerySet[Family]:
    sought = [term[:-1] if len(term) > SHORTEST_STEM else term for term in list(query.terms)[:TERMS_SOUGHT]]
    hits = [Case(When(current_revision__text__icontains=term, then=len(term)), default=0) for term in sought]
    return families.alias(hits=reduce(add, hits, Value(0))).order_by("-hits", "-last_seen_at", "pk")


def _in_force(family: Family, filters: Filters) -> Revision | None:
    revisions = list(family.revisions.all())
    period = current(ever_true(timeline(revisions), revisions), filters.at)
    end = family.valid_until if period.revision.pk == family.current_revision_id else period.end
    if family.kind == Kind.SEMANTIC:
        begun = period.start <= filters.at
    else:
        begun = not filters.as_of or period.revision.said_at <= filters.at
    return period.revision if begun and (end is None or end > filters.at) else None


def _cosines(texts: Sequence[str], model: str, vector: NDArray[np.float32] | None) -> NDArray[np.float64]:
    if vector is None:
        return np.full(len(texts), np.nan)
    return np.array([(indexable.vectors @ vector).max() for indexable in index.prepare(texts, model)], dtype=float)
