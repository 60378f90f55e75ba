"""Locking a subject by its name, which may be new."""

from contextlib import suppress
from typing import Literal

from django.db import IntegrityError, connection, transaction

from memories.database.cluster import has_citus, until_committed
from memories.models import Project, Subject, SubjectName


def lock_or_create(project: Project, name: str, mode: Literal["KEY SHARE", "UPDATE"]) -> tuple[int, bool]:
    """The subject's id, and whether it was made. Whoever asks for a name that is being made waits for that commit."""
    for _ in until_committed():
        if subject_id := _lock(project, name, mode):
            return subject_id, False
        with suppress(IntegrityError), transaction.atomic():
            return Subject.objects.create(project=project, name=name).pk, True
    raise AssertionError("the loop ends with an error")


def _lock(project: Project, name: str, mode: str) -> int | None:
    values: list[int | str]
    condition, values = "project_id = %s AND name = %s", [project.pk, name]
    if has_citus():
        # A row lock needs a single shard.
        condition, values = "id = %s", [*SubjectName.objects.ids(project, [name])]
        if not values:
            return None
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT id FROM memories_subject WHERE {condition} AND NOT erasing FOR {mode}", values)
        row = cursor.fetchone()
    return row[0] if row else None
