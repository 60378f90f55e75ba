"""Writing the search tables, and the look-ups that formation and maintenance make in them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db.models import BinaryField, Func, Min, QuerySet
from numpy.typing import NDArray
from pgvector import HalfVector
from pgvector.django import CosineDistance

from memories.inference.embedder import get_embedder
from memories.models import Entry, Family, Revision, Vector
from memories.search.active_model import active_name, hold_active, name_for_writes
from memories.search.traits import MAX_ANALYSED_CHARS, TERM, codes_of, pack_traits
from memories.sql import fetch
from memories.text.terms import terms
from memories.timeline import Period
from memories.vocabulary import Kind

# Terms cost far less than vectors, so more of a long text is found by its words than by its meaning.
MAX_SEARCHED_CHARS = 100_000

# The ORM would send each vector as text, which takes longer than all the rest of the write.
_ADD_VECTORS = "INSERT INTO memories_vector (subject_id, entry_id, model, embedding) VALUES {} RETURNING id"
_VECTOR = "(%(subject{0})s, %(entry{0})s, %(model{0})s, %(embedding{0})b::halfvec)"
VECTORS_AT_ONCE = 24
# Before the numbers, in what `halfvec_send` gives.
VECTOR_HEADER_BYTES = 4


@dataclass(frozen=True)
class Indexable:
    """A text made ready for the search tables, outside any transaction. With no `model`, it has no vectors yet."""

    model: str
    vectors: NDArray[np.float32]
    terms: Counter[str]


def prepare(texts: Sequence[str], model: str | None = None) -> list[Indexable]:
    if not texts:
        return []
    embedder = get_embedder(model or name_for_writes())
    windows = [[span.of(text) for span in embedder.windows(text[:MAX_ANALYSED_CHARS])] for text in texts]
    vectors = embedder.embed([window for pieces in windows for window in pieces])
    rows = np.split(vectors, np.cumsum([len(pieces) for pieces in windows])[:-1])
    return [Indexable(embedder.name, row, _terms_of(text)) for row, text in zip(rows, texts, strict=True)]


def without_model(text: str, twin: Revision | None = None) -> Indexable:
    """For use under a lock. It has vectors only where `twin` is an indexed revision with the same text."""
    model, vectors = active_name(), []
    if twin and twin.full_text == text:
        stored = Vector.objects.filter(subject=twin.subject_id, entry__revision=twin.pk, model=model)
        vectors = list(stored.order_by("pk").values_list("embedding", flat=True))
    return Indexable(model if vectors else "", np.array(vectors, dtype=np.float32), _terms_of(text))


def _terms_of(text: str) -> Counter[str]:
    return Counter(terms(text[:MAX_SEARCHED_CHARS]))


def add(revisions: Sequence[Revision], indexables: Sequence[Indexable]) -> list[Entry]:
    """Index saved revisions, each with its `family` loaded. Returns the entries that still need vectors.

    Those are the ones that came with none, or with those of a model that was replaced since.
    """
    if not revisions:
        return []
    model = hold_active(indexables[0].model) if indexables[0].model else None
    entries = Entry.objects.bulk_create(map(entry_of, revisions, (indexable.terms for indexable in indexables)))
    if any(indexable.model != model for indexable in indexables):
        return entries
    add_vectors(entries, indexables)
    return []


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
    rows = [
        {"subject": entry.subject_id, "entry": entry.pk, "model": indexable.model, "embedding": HalfVector(vector)}
        for entry, indexable in zip(entries, indexables, strict=True)
        for vector in indexable.vectors
    ]
    for start in range(0, len(rows), VECTORS_AT_ONCE):
        batch = rows[start : start + VECTORS_AT_ONCE]
        values = {f"{name}{number}": value for number, row in enumerate(batch) for name, value in row.items()}
        fetch(_ADD_VECTORS.format(", ".join(map(_VECTOR.format, range(len(batch))))), values)


def sync(family: Family, periods: Sequence[Period]) -> None:
    """Update a family's entries to match its state. A retracted revision gets an empty interval."""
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


def nearest(subject_id: int, families: QuerySet[Family], probe: Indexable, limit: int) -> dict[UUID, float]:
    """The families with a revision most like the probe's first window, and its cosine. The best comes first."""
    distances = (
        Vector.objects.filter(subject_id=subject_id, model=probe.model, entry__family__in=families)
        .values_list("entry__family_id")
        .annotate(distance=Min(CosineDistance("embedding", HalfVector(probe.vectors[0]))))
    )
    return {family_id: 1 - distance for family_id, distance in distances.order_by("distance")[:limit]}


def vectors_of(family_ids: Iterable[UUID]) -> dict[UUID, NDArray[np.float32]]:
    """One unit vector for the current revision of each family that is indexed."""
    current = Family.objects.filter(pk__in=family_ids).values("current_revision_id")
    rows = Vector.objects.filter(entry__revision_id__in=current, model=active_name())
    sums: dict[UUID, NDArray[np.float32]] = {}
    packed = Func("embedding", function="halfvec_send", output_field=BinaryField())
    for family_id, halves in rows.values_list("entry__family_id", packed):
        vector = np.frombuffer(halves, ">f2", offset=VECTOR_HEADER_BYTES).astype(np.float32)
        sums[family_id] = sums.get(family_id, 0) + vector
    return {family_id: total / np.linalg.norm(total) for family_id, total in sums.items()}
