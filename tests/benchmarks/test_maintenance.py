"""Maintaining a subject, against its size. The seeded lines repeat, so nearly every memory is compacted or cited."""

import time

import psutil
import pytest
from django.db import connection

from lifecycle.maintain import plan_maintenance
from memories.inference.entailment import get_entailment
from memories.jobs.runner import run_next
from memories.models import Lane, Project, Subject
from memoryhub.handlers import HANDLERS
from tests.benchmarks.seeding import seed_subject

pytestmark = pytest.mark.benchmark


def cpu_seconds():
    """The run is long, and the machine's other work would distort a clock."""
    return time.process_time() + sum(psutil.Process(connection.connection.info.backend_pid).cpu_times()[:2])


def maintain_new_subject(project, size):
    """CPU seconds here and in PostgreSQL, and the most resident megabytes seen between two slices of the job."""
    subject = seed_subject(project, str(size), size)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
    Subject.objects.exclude(pk=subject.pk).update(maintained_at="2100-01-01T00:00:00Z")
    start, resident = cpu_seconds(), 0
    plan_maintenance()
    while run_next(Lane.BULK, HANDLERS):
        resident = max(resident, psutil.Process().memory_info().rss / 1e6)
    seconds = cpu_seconds() - start

    subject.refresh_from_db()
    assert subject.maintained_at
    patterns = subject.families.filter(derived=True).count()
    compacted = subject.families.exclude(merged_into=None).count()
    print(f"\n{size} memories: {seconds:.1f} s of CPU, {resident:.0f} MB; {patterns} patterns, {compacted} compacted")
    return seconds, resident


def test_ten_times_the_memories_cost_at_most_twelve_times_the_time_in_flat_memory(transactional_db):
    project = Project.objects.create(name="benchmark")
    get_entailment().read("It rains.", "It is wet.")
    _, few, many = (maintain_new_subject(project, size) for size in (250, 5_000, 50_000))

    print(f"maintenance: {many[0] / few[0]:.2f} times the time, {many[1] / few[1]:.2f} times the memory")
    assert many[0] / few[0] <= 12
    assert many[1] / few[1] <= 1.1
