"""Which ids a subject's name has had. The change feed knows only ids, and must still tell of a subject's erasure."""

from django.db import connection
from django.db.models import Max

from lifecycle.models import Erasure
from memories.models import Change, PendingChange, Project, Subject


def ids_ever_named(project: Project, name: str) -> set[int]:
    # An id passes from each of these tables to the next, so reading them in this order cannot miss it.
    ids = set(Subject.objects.filter(project=project, name=name).values_list("pk", flat=True))
    if erasures := list(Erasure.objects.about(project, name).values_list("pk", flat=True)):
        for changes in (PendingChange.objects, Change.objects):
            ids.update(changes.filter(project=project, erasure_id__in=erasures).values_list("subject_id", flat=True))
    return ids


def reserve_former_ids() -> None:
    """After a restore: no new subject may get the id by which the feed knows an erased one."""
    columns = ((Subject.objects, "pk"), (Change.objects, "subject_id"), (PendingChange.objects, "subject_id"))
    if last := max(rows.aggregate(last=Max(column))["last"] or 0 for rows, column in columns):
        with connection.cursor() as cursor:
            cursor.execute("SELECT setval(pg_get_serial_sequence('memories_subject', 'id'), %s)", [last])
