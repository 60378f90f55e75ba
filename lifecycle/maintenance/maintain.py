"""Deciding which subjects need maintenance, and running its steps for one subject."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass

from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from lifecycle.batches import Position, next_batch
from lifecycle.consolidation import consolidate, routines
from lifecycle.maintenance import archive, compact, expire
from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Family, Project, QueueName, Subject
from memories.models.family import FamilyQuerySet


@dataclass(frozen=True)
class MaintenanceStep:
    """`run` may see a batch twice after a crash, and must then change nothing more."""

    select: Callable[[Subject], FamilyQuerySet]
    run: Callable[[Lease, Sequence[Family]], None]


STAGES = (
    MaintenanceStep(expire.may_expire, expire.expire),
    MaintenanceStep(compact.may_compact, compact.compact),
    MaintenanceStep(consolidate.may_be_outdated, consolidate.hide_outdated),
    MaintenanceStep(consolidate.may_consolidate, consolidate.consolidate),
    MaintenanceStep(routines.may_complete_a_routine, routines.derive_routines),
    MaintenanceStep(archive.may_archive, archive.archive),
)


def plan_maintenance() -> None:
    """Queue a job for each subject that has changed or has work due, and a retention job for each project."""
    own = Family.objects.filter(subject=OuterRef("pk"))
    for project in Project.objects.all():
        needs_it = (
            Q(maintained_at=None)
            | Q(changed_at__gt=F("maintained_at"))
            | Exists(expire.newly_expired(own))
            | Exists(archive.idle_and_of_low_value(own, project.policy.lifecycle))
        )
        for subject in Subject.objects.in_project(project).filter(needs_it).iterator():
            enqueue(JobName.MAINTAIN, QueueName.BULK, subject, once=True)
        enqueue(JobName.RETAIN, QueueName.BULK, project, once=True)


def maintain_subject(lease: Lease) -> None:
    if not lease.job.args:
        # This waits for whoever is writing memories, so that all from before this time are seen.
        lease.note(started=timezone.now().isoformat(), stage=0, after=None)
    while (number := lease.job.args["stage"]) < len(STAGES):
        after = lease.job.args["after"]
        if batch := next_batch(STAGES[number].select(lease.subject), after and Position(*after)):
            STAGES[number].run(lease, batch)
            lease.note(after=list(astuple(Position.of(batch[-1]))))
        else:
            lease.note(stage=number + 1, after=None)
        lease.yield_to_others()
    with lease.finish():
        Subject.objects.filter(pk=lease.subject.pk).update(maintained_at=lease.job.args["started"])
