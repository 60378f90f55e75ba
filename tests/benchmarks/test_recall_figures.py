"""The recall figures against the size of the log."""

import time

import pytest
from django.db import connection
from django.utils import timezone

from memories.models import Project
from retrieval.usage.metrics import recall_metrics
from retrieval.usage.rollups import BAND_RATIO, Window, prune_rollups

pytestmark = pytest.mark.benchmark

LOG = """
    INSERT INTO retrieval_loggedrecall (
        id, project_id, created_at, playground, returned, latency_ms, tokens, degraded, use_reported, use_stated,
        route, subject_id, subject_ids, memory_ids, revisions, scores, used, relevant
    )
    SELECT gen_random_uuid(), %(project)s, %(now)s - interval '29 days' * n / %(count)s, false, 10,
        exp(random_normal(ln(35), 0.4)), 400, '{}', false, false, 'recall', 0, '{}', '{}', '{}', '{}', '{}', '{}'
    FROM generate_series(1, %(count)s) AS n
"""
ROLLUP = """
    INSERT INTO retrieval_recallrollup (project_id, step_seconds, start, band, recalls, latency_ms, scored, score)
    SELECT project_id, step, date_bin(step * interval '1 second', created_at, timestamptz 'epoch'),
        ceil(ln(greatest(latency_ms, 1)) / ln(%(ratio)s::float8)),
        count(*), sum(latency_ms), sum(returned), sum(returned) * 0.6
    FROM retrieval_loggedrecall, unnest(%(steps)s::int[]) AS step
    WHERE project_id = %(project)s AND created_at > %(now)s - step * interval '61 seconds'
    GROUP BY 1, 2, 3, 4
"""


def fill_log(project, count, now):
    """A month of recalls with log-normal latency, and the rollups that logging each would have left."""
    steps = [window.step_seconds for window in Window]
    values = {"project": project.pk, "count": count, "now": now, "ratio": BAND_RATIO, "steps": steps}
    with connection.cursor() as cursor:
        cursor.execute("SELECT setseed(0)")
        cursor.execute(LOG, values)
        cursor.execute(ROLLUP, values)
        cursor.execute("ANALYZE retrieval_loggedrecall, retrieval_recallrollup")
    prune_rollups(project, now)


def seconds(project, window, now):
    start = time.perf_counter()
    recall_metrics(project, window, now)
    return time.perf_counter() - start


def test_a_million_recalls_cost_at_most_three_times_ten_thousand(db):
    now = timezone.now()
    small, large = Project.objects.create(name="small"), Project.objects.create(name="large")
    fill_log(small, 10_000, now)
    fill_log(large, 1_000_000, now)
    assert recall_metrics(large, Window.MONTH, now).total.recalls == 1_000_000

    ratios = {}
    for window in Window:
        runs = [(seconds(small, window, now), seconds(large, window, now)) for _ in range(30)]
        few, many = map(min, zip(*runs, strict=True))
        ratios[window] = many / few
        print(f"\nrecall figures, {window}: {few * 1000:.1f} ms, then {many * 1000:.1f} ms: {many / few:.2f} times")
    assert max(ratios.values()) <= 3
