"""Which job is next. Projects take turns, and subjects within a project, so that no flood starves the others."""

import uuid
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import cast

from django.db import connection, transaction
from django.db.models import Q
from django.utils import timezone

from memories.jobs.lease import Lease, lease_end
from memories.models import Job, JobState, Lane

_FIRST_DUE = """
    SELECT min(project_id) FROM memories_job
    WHERE state = 'waiting' AND due_at <= %(now)s AND lane = %(lane)s AND name = ANY(%(names)s)
"""
_NEXT_PROJECT = f"SELECT coalesce(({_FIRST_DUE} AND project_id > %(after)s), ({_FIRST_DUE}))"


@dataclass
class Turns:
    """Whom this worker served last in one lane."""

    project: int = 0
    flows: dict[int, int] = field(default_factory=dict)


_turns: defaultdict[Lane, Turns] = defaultdict(Turns)


def claim(lane: Lane, names: Collection[str]) -> Lease | None:
    """Lease the next due job of these names. Its attempt counts now, so that a job that kills workers gets parked."""
    turns = _turns[lane]
    if (project := _next_project(lane, names, turns.project)) is None:
        return None

    due = Job.objects.due().filter(lane=lane, name__in=names)
    in_order = due.select_for_update(skip_locked=True, of=["self"]).select_related("project", "subject")
    in_order = in_order.order_by("project_id", "flow", "id")
    choices = (Q(project=project, flow__gt=turns.flows.get(project, -1)), Q(project=project), Q())
    with transaction.atomic():
        job = next(filter(None, (in_order.filter(choice).first() for choice in choices)), None)
        if job is None:
            return None
        job.state, job.attempts, job.lease_token = JobState.RUNNING, job.attempts + 1, uuid.uuid4()
        Job.objects.filter(pk=job.pk).update(
            state=job.state,
            attempts=job.attempts,
            lease_token=job.lease_token,
            lease_until=lease_end(),
            started_at=job.started_at or timezone.now(),
            once_key=None,
        )
    turns.project, turns.flows[job.project_id] = job.project_id, job.flow
    return Lease(job)


def _next_project(lane: Lane, names: Collection[str], after: int) -> int | None:
    with connection.cursor() as cursor:
        cursor.execute(_NEXT_PROJECT, {"lane": lane.value, "names": list(names), "now": timezone.now(), "after": after})
        ((project,),) = cursor.fetchall()
    return cast(int | None, project)
