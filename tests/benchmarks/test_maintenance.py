"""Maintaining a subject, against its size. The seeded lines repeat, so nearly every memory is compacted or cited."""

import re
import time

import psutil
import pytest
from django.db import connection

from lifecycle.maintenance.maintain import plan_maintenance
from memories.history.manual.editing import edit_memory
from memories.jobs.runner import run_next
from memories.models import Project, QueueName, Subject
from memories.resolution.relations.classifiers import get_classifier
from memories.resolution.relations.relation import FactPair
from memoryhub.handlers import HANDLERS
from tests.benchmarks.seeding import add_memories, seed_subject

pytestmark = pytest.mark.benchmark


def cpu_seconds():
    """The run is long, and the machine's other work would distort a clock."""
    return time.process_time() + sum(psutil.Process(connection.connection.info.backend_pid).cpu_times()[:2])


def maintain(subject):
    """CPU seconds here and in PostgreSQL, and the most resident megabytes seen between two slices of the job."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
    Subject.objects.exclude(pk=subject.pk).update(maintained_at="2100-01-01T00:00:00Z")
    start, resident, last_run = cpu_seconds(), 0, subject.maintained_at
    plan_maintenance()
    while run_next(QueueName.BULK, HANDLERS) or run_next(QueueName.KNOWLEDGE, HANDLERS):
        resident = max(resident, psutil.Process().memory_info().rss / 1e6)
    seconds = cpu_seconds() - start

    subject.refresh_from_db()
    assert subject.maintained_at != last_run
    return seconds, resident


def maintain_new_subject(project, size):
    seconds, resident = maintain(subject := seed_subject(project, str(size), size))
    patterns = subject.families.filter(derived=True).count()
    compacted = subject.families.exclude(merged_into=None).count()
    print(f"\n{size} memories: {seconds:.1f} s of CPU, {resident:.0f} MB; {patterns} patterns, {compacted} compacted")
    return seconds, resident


def test_ten_times_the_memories_cost_at_most_twelve_times_the_time_in_flat_memory(transactional_db):
    project = Project.objects.create(name="benchmark")
    get_classifier().classify([FactPair("I rent a flat.", "I bought the flat.")])
    _, few, many = (maintain_new_subject(project, size) for size in (250, 5_000, 50_000))

    print(f"maintenance: {many[0] / few[0]:.2f} times the time, {many[1] / few[1]:.2f} times the memory")
    assert many[0] / few[0] <= 12
    assert many[1] / few[1] <= 1.1


def test_a_second_run_after_a_hundredth_has_changed_costs_at_most_a_twentieth(transactional_db):
    project, size, edits = Project.objects.create(name="benchmark"), 5_000, 5
    get_classifier().classify([FactPair("I rent a flat.", "I bought the flat.")])
    first, _ = maintain(subject := seed_subject(project, "ada", size))

    facts = subject.families.recallable().filter(kind="semantic", derived=False).order_by("current_revision__text")
    for number, fact in enumerate(facts[:edits]):
        text = fact.current_revision.text
        corrected = re.sub(r"\d+", str(1000 + number), text) if number % 2 == 0 else text
        edit_memory(fact, text=f"{corrected} That was in week {number}.", actor="benchmark")
    add_memories(subject, size // 100 - edits)
    second, _ = maintain(subject)

    print(f"\nmaintenance of {size} memories: {first:.1f} s of CPU, then {second:.2f} s: {second / first:.1%}")
    assert second / first <= 0.05
