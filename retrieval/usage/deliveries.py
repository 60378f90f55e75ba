"""Reading from the log which memories were returned."""

from uuid import UUID

from memories.models import Family, Revision
from memories.models.family import FamilyQuerySet
from retrieval.models import Delivery, LoggedRecall, load_subjects


def returned_by(logged: LoggedRecall) -> FamilyQuerySet:
    """The memories that the recall returned, and that have not been deleted."""
    return Family.objects.filter(subject__in=logged.subject_ids, pk__in=list(logged.deliveries), deleting=False)


def deliveries_of(logged: LoggedRecall) -> dict[UUID, Delivery]:
    """Those of `returned_by`, in their order."""
    held = set(returned_by(logged).values_list("pk", flat=True))
    return {pk: delivery for pk, delivery in logged.deliveries.items() if pk in held}


def delivered_texts(logged: LoggedRecall) -> dict[UUID, str]:
    """The text of each revision that the recall returned, where it is still held."""
    numbers = {pk: delivery.revision for pk, delivery in logged.deliveries.items()}
    revisions = Revision.objects.filter(subject__in=logged.subject_ids, family__in=numbers, number__in=logged.revisions)
    return {pk: text for pk, number, text in revisions.values_list("family", "number", "text") if numbers[pk] == number}


def where_recalled(family: Family, limit: int, *, playground: bool = True) -> list[Delivery]:
    """The memory's latest deliveries, newest first."""
    recalls = LoggedRecall.objects.of(family.subject_id).filter(memory_ids__contains=[family.pk])
    latest = list((recalls if playground else recalls.filter(playground=False)).order_by("-created_at")[:limit])
    load_subjects(latest)
    return [logged.deliveries[family.pk] for logged in latest if not logged.is_being_erased]
