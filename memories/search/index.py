"""Writing the search tables, and the look-ups that formation and maintenance make in them."""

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
from memories.models import Entry, Family, Revision, Vector
from memories.search.active_model import active_name, hold_active
from memories.search.traits import TERM, codes_of, pack_traits
from memories.statements import fetch
from memories.timeline import Period
from memories.vocabulary import Kind

# The ORM would send each vector as text, which takes longer than all the rest of the write.
_ADD_VECTOR = """
    INSERT INTO memories_vector (subject_id, entry_id, model, embedding)
    VALUES (%(subject)s, %(entry)s, %(model)s, %(embedding)b::halfvec) RETURNING id
"""


@dataclass(frozen=True)
class Indexable:
    """A text made ready for the search tables, outside any transaction."""

    model: str
    vectors: NDArray[np.float32]
    terms: Counter[str]


def prepare(texts: Sequence[str], model: str | None = None) -> list[Indexable]:
    if not texts:
        return []
    embedder = get_embedder(model or active_name())
    windows = [[span.of(text) for span in embedder.windows(text)] for text in texts]
    vectors = embedder.embed([window for pieces in windows for window in pieces])
    rows = np.split(vectors, np.cumsum([len(pieces) for pieces in windows])[:-1])
    return [Indexable(embedder.name, row, Counter(terms(text))) for text, row in zip(texts, rows, strict=True)]


def add(revisions: Sequence[Revision], indexables: Sequence[Indexable]) -> None:
    """Index saved revisions, each with its `family` loaded."""
    if not revisions:
        return
    model = hold_active(indexables[0].model)
    if any(indexable.model != model for indexable in indexables):
        # The model was changed after these were prepared.
        indexables = prepare([revision.text for revision in revisions], model)
    entries = Entry.objects.bulk_create(map(entry_of, revisions, (indexable.terms for indexable in indexables)))
    add_vectors(entries, indexables)


def entry_of(revision: Revision, counted_terms: Counter[str]) -> Entry:
    family = revision.family
    return Entry(
        subject_id=revision.subject_id,
        family_id=family.pk,
        revision=revision,
        kind=family.kind,
        speaker=family.speaker,
        valid_from=revision.valid_from if family.kind == Kind.SEMANTIC else revision.said_at,
        valid_until=revision.valid_until,
        traits=pack_traits(revision, counted_terms.total()),
        terms=codes_of(counted_terms.elements()).tobytes(),
    )


def add_vectors(entries: Sequence[Entry], indexables: Sequence[Indexable]) -> None:
    for entry, indexable in zip(entries, indexables, strict=True):
        place = {"subject": entry.subject_id, "entry": entry.pk, "model": indexable.model}
        for vector in indexable.vectors:
            fetch(_ADD_VECTOR, place | {"embedding": HalfVector(vector)})


def sync(family: Family, periods: Sequence[Period]) -> None:
    """Bring a family's entries in line with its state. A retracted revision gets an empty interval."""
    by_revision = {period.revision.pk: period for period in periods}
    entries = list(family.entries.select_related("revision"))
    for entry in entries:
        before = (entry.valid_from, entry.valid_until, entry.speaker, bytes(entry.traits))
        if (period := by_revision.get(entry.revision_id)) is None:
            entry.valid_until = entry.valid_from
        elif family.kind == Kind.SEMANTIC:
            entry.valid_from, entry.valid_until = period.start, period.end
        else:
            # Whatever time an episode speaks of, it is known from when it was said.
            entry.valid_from, entry.valid_until = min(other.revision.said_at for other in entries), period.end
        entry.revision.family, entry.speaker = family, family.speaker
        entry.traits = pack_traits(entry.revision, len(entry.terms) // TERM.itemsize)
        if before != (entry.valid_from, entry.valid_until, entry.speaker, entry.traits):
            entry.save(update_fields=["valid_from", "valid_until", "speaker", "traits"])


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
    rows = Vector.objects.filter(entry__revision_id__in=current, model=active_name())
    sums: dict[UUID, NDArray[np.float32]] = {}
    for family_id, embedding in rows.values_list("entry__family_id", "embedding"):
        sums[family_id] = sums.get(family_id, 0) + np.asarray(embedding, dtype=np.float32)
    return {family_id: total / np.linalg.norm(total) for family_id, total in sums.items()}
