"""Takes old changes out of the feed, from its beginning, so that what is left has no gap."""

from datetime import datetime
from itertools import takewhile

from django.db.models import QuerySet

from memories.models import Change, Project

BATCH_SIZE = 1000


def changes_before(project: Project, before: datetime) -> QuerySet[Change]:
    return project.changes.filter(at__lt=before)


def expire_changes(project: Project, before: datetime) -> int:
    """Delete one batch, and return its size. The last old change stays, since a reader's cursor may rest on it."""
    oldest = project.changes.order_by("position").values_list("position", "at")[: BATCH_SIZE + 1]
    old = [position for position, _ in takewhile(lambda change: change[1] < before, oldest)]
    return project.changes.filter(position__lt=old[-1]).delete()[0] if old else 0
