"""Change the embedding model in place.

The new vectors are written beside the old ones, which serve every recall until the new set is whole. The state is the
vectors themselves, so a run that is interrupted loses one batch at most.
"""

from collections.abc import Callable

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from memories.models import Entry, Subject, Vector
from memories.search import index
from memories.search.active_model import activate

BATCH_SIZE = 64
DELETION_BATCH_SIZE = 5000


def reembed(model: str, on_progress: Callable[[int], None] = lambda count: None) -> None:
    _fill(model, on_progress)
    activate(model)
    # For what was committed, under the old model, behind the first pass.
    _fill(model, on_progress)
    _drop_all_but(model)


def lacking(model: str) -> QuerySet[Entry]:
    return Entry.objects.exclude(Exists(Vector.objects.filter(entry=OuterRef("pk"), model=model)))


def _fill(model: str, on_progress: Callable[[int], None]) -> None:
    last = 0
    while batch := list(lacking(model).filter(pk__gt=last).select_related("revision").order_by("pk")[:BATCH_SIZE]):
        prepared = dict(zip(batch, index.prepare([entry.revision.full_text for entry in batch], model), strict=True))
        with transaction.atomic():
            # Deletions hold their subject's lock, so an entry that is still there now stays until the commit.
            for subject_id in sorted({entry.subject_id for entry in batch}):
                Subject.objects.select_for_update(no_key=True).filter(pk=subject_id).first()
            kept = list(lacking(model).filter(pk__in=[entry.pk for entry in batch]))
            index.add_vectors(kept, [prepared[entry] for entry in kept])
        last = batch[-1].pk
        on_progress(len(batch))


def _drop_all_but(model: str) -> None:
    last = 0
    others = Vector.objects.exclude(model=model).order_by("pk").values_list("pk", flat=True)
    while batch := list(others.filter(pk__gt=last)[:DELETION_BATCH_SIZE]):
        Vector.objects.filter(pk__in=batch).delete()
        last = batch[-1]
