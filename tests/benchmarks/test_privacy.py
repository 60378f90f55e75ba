"""Erasing and exporting a subject, against its size."""

import time
import tracemalloc

import pytest
from django.db import connection

from lifecycle.export.write import export_subject
from lifecycle.privacy.erasure.request import request_erasure
from memories.models import Project
from tests.benchmarks.seeding import seed_subject
from tests.support.hub import run_jobs

pytestmark = pytest.mark.benchmark

SIZES = (5_000, 50_000)


def export(subject):
    assert sum(chunk.count(b'"current_revision_id"') for chunk in export_subject(subject)) == int(subject.name)


def erase(subject):
    erasure = request_erasure(subject.project, subject.name, actor="benchmark")
    run_jobs()
    erasure.refresh_from_db()
    assert (erasure.status, erasure.counts["memories"]) == ("done", int(subject.name))


def seconds(work, subject):
    start = time.perf_counter()
    work(subject)
    return time.perf_counter() - start


def peak_megabytes(work, subject):
    """Of Python's heap. Tracing slows the work down, so it has a run of its own."""
    tracemalloc.start()
    try:
        work(subject)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("measure", "unit", "most"), [(seconds, "s", 12), (peak_megabytes, "MB", 1.5)])
def test_ten_times_the_memories_cost_at_most_twelve_times_the_time_in_flat_memory(
    transactional_db, measure, unit, most
):
    project = Project.objects.create(name="benchmark")
    warm_up, *subjects = (seed_subject(project, str(size), size) for size in (100, *SIZES))
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")

    ratios = []
    for work in (export, erase):
        work(warm_up)
        few, many = (measure(work, subject) for subject in subjects)
        ratios.append(many / few)
        print(f"\n{work.__name__}, {SIZES} memories: {few:.1f} {unit}, then {many:.1f} {unit}: {many / few:.2f} times")
    assert max(ratios) <= most
