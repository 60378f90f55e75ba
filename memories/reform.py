"""Extracts facts from stored observations again, for example once an LLM is configured.

Excluded topics apart, it only adds: the facts job leaves alone any words that gave a fact before or whose episode an
operator has touched, and deleted words are no longer in the observation.
"""

from datetime import datetime
from itertools import islice

from django.db import transaction
from django.db.models import QuerySet

from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Job, JobState, Observation, ObservationStatus, Project, QueueName, Subject
from memories.vocabulary import Form

BATCH_SIZE = 500


def reformable(
    project: Project, subject_name: str | None = None, since: datetime | None = None
) -> QuerySet[Observation]:
    """The formed observations whose free text is still held, and that no job is busy with."""
    busy = Job.objects.filter(project=project, state__in=[JobState.WAITING, JobState.RUNNING])
    observations = (
        Observation.objects.in_project(project)
        .without(busy)
        .filter(form__in=[Form.MESSAGES, Form.TEXT], status=ObservationStatus.DONE, purged_at=None)
    )
    if subject_name:
        observations = observations.filter(subject=Subject.objects.named(project, subject_name))
    return observations.filter(observed_at__gte=since) if since else observations


def reform(observations: QuerySet[Observation]) -> int:
    """Queue them in the order in which they were said, behind all live work. Returns how many."""
    ids = iter(observations.order_by("observed_at", "received_at").values_list("pk", flat=True))
    count = 0
    while batch := list(islice(ids, BATCH_SIZE)):
        with transaction.atomic():
            # Read again under a lock, since one may have been deleted meanwhile.
            held = Observation.objects.filter(pk__in=Observation.objects.filter(pk__in=batch).lock())
            for observation in held.order_by("observed_at", "received_at").only("project", "subject"):
                enqueue(JobName.FACTS, QueueName.BULK, observation, once=True)
                count += 1
    return count
