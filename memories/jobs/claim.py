"""Which job is next. Projects take turns, and subjects within a project, so that no flood starves the others."""

import uuid
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Min, Q
from django.utils import timezone

from memories.jobs.lease import Lease, lease_end
from memories.models import Job, JobState, Lane


@dataclass
class Turns:
    """Whom this worker served last in one lane."""

    project: int = 0
    flows: dict[int, int] = field(default_factory=dict)


_turns: defaultdict[Lane, Turns] = defaultdict(Turns)


def claim(lane: Lane, names: Collection[str]) -> Lease | None:
    """Lease the next due job of these names. Its attempt counts now, so that a job that kills workers gets parked."""
    turns = _turns[lane]
    due = Job.objects.due().filter(lane=lane, name__in=names)
    project = due.filter(project__gt=turns.project).aggregate(first=Min("project"))["first"]
    project = project or due.aggregate(first=Min("project"))["first"]
    if project is None:
        return None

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
