from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db.models import Min, QuerySet
from numpy.typing import NDArray
from pgvector import HalfVector
from pgvector.django import CosineDistance

from memories.inference.embedder import get_embedder
from memories.language.terms import terms
from memories.models import Entry, Family, Posting, Revision, Vector
from memories.timeline import Period


@dataclass(frozen=True)
class Indexable:
    """A text made ready for the search tables, outside any transaction."""

    model: str
    vectors: NDArray[np.float32]
    terms: Counter[str]


def prepare(texts: Sequence[str]) -> list[Indexable]:
    if not texts:
        return []
    embedder = get_embedder()
    windows = [[span.of(text) for span in embedder.windows(text)] for text in texts]
    vectors = embedder.embed([window for pieces in windows for window in pieces])
    rows = np.split(vectors, np.cumsum([len(pieces) for pieces in windows])[:-1])
    return [Indexable(embedder.name, row, Counter(terms(text))) for text, row in zip(texts, rows, strict=True)]


def add(revisions: Sequence[Revision], indexables: Sequence[Indexable]) -> None:
    """Index saved revisions, each with its `family` loaded."""
    entries = Entry.objects.bulk_create(
        Entry(
            subject_id=revision.subject_id,
            family_id=revision.family_id,
            revision=revision,
            valid_from=revision.valid_from,
            valid_until=revision.valid_until,
            length=indexable.terms.total(),
        )
        for revision, indexable in zip(revisions, indexables, strict=True)
    )
    pairs = list(zip(entries, indexables, strict=True))
    Vector.objects.bulk_create(
        Vector(subject_id=entry.subject_id, entry=entry, model=indexable.model, embedding=HalfVector(vector))
        for entry, indexable in pairs
        for vector in indexable.vectors
    )
    Posting.objects.bulk_create(
        Posting(subject_id=entry.subject_id, entry=entry, term=term, count=count)
        for entry, indexable in pairs
        for term, count in indexable.terms.items()
    )


def sync(family: Family, periods: Sequence[Period]) -> None:
    """Bring a family's entries in line with its state. A retracted revision gets an empty interval."""
    by_revision = {period.revision.pk: period for period in periods}
    for entry in family.entries.all():
        period = by_revision.get(entry.revision_id)
        interval = (period.start, period.end) if period else (entry.valid_from, entry.valid_from)
        if interval != (entry.valid_from, entry.valid_until):
            entry.valid_from, entry.valid_until = interval
            entry.save(update_fields=["valid_from", "valid_until"])


def remove(family_ids: Iterable[UUID]) -> None:
    Entry.objects.filter(family_id__in=family_ids).delete()


def nearest(subject_id: int, families: QuerySet[Family], probe: Indexable, limit: int) -> list[tuple[Revision, float]]:
    """The revisions of these families that are most like the probe's first window, with their cosines."""
    distances = dict(
        Vector.objects.filter(subject_id=subject_id, model=probe.model, entry__family__in=families)
        .values_list("entry__revision_id")
        .annotate(distance=Min(CosineDistance("embedding", HalfVector(probe.vectors[0]))))
        .order_by("distance")[:limit]
    )
    revisions = Revision.objects.select_related("family").in_bulk(distances)
    return [(revisions[pk], 1 - distance) for pk, distance in distances.items() if pk in revisions]


def vectors_of(family_ids: Iterable[UUID]) -> dict[UUID, NDArray[np.float32]]:
    """One unit vector for the current revision of each family that is indexed."""
    current = Family.objects.filter(pk__in=family_ids).values("current_revision_id")
    rows = Vector.objects.filter(entry__revision_id__in=current, model=get_embedder().name)
    sums: dict[UUID, NDArray[np.float32]] = {}
    for family_id, embedding in rows.values_list("entry__family_id", "embedding"):
        sums[family_id] = sums.get(family_id, 0) + np.asarray(embedding, dtype=np.float32)
    return {family_id: total / np.linalg.norm(total) for family_id, total in sums.items()}
