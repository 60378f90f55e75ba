"""Fast recall of uncached queries over HTTP. The baseline is one bare embedding and one request that does nothing."""

from collections import defaultdict
from itertools import islice
from statistics import mean, median, quantiles
from unittest.mock import patch

import pytest
from django.db import connection

from memories.models import QueueName
from retrieval.models import Segment
from retrieval.recall import search
from retrieval.types import RecallRequest
from tests.benchmarks.blending import LAST_DAY, blend_subject, queries
from tests.benchmarks.cloning import clone_subject
from tests.benchmarks.test_write_path import caller, seconds_to_embed  # noqa: F401
from tests.support.hub import run_jobs

pytestmark = pytest.mark.benchmark

ROUNDS, WARM_UP, COMPARED = 160, 10, 60
RECALL, NOW = "/api/v1/recall", LAST_DAY.isoformat()


def in_baselines(caller, asked, subjects):  # noqa: F811
    """p50 and p95 by subject. All are timed in turns, so that a slow moment of the machine slows them alike."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
    caller.connection.close()  # the server may have closed it while the memories were stored
    times = defaultdict(list)

    def timed(subject, query):
        taken = caller.timed(RECALL, {"subject": subject, "query": query, "now": NOW})
        times["an empty request straight after, which waits for the log"].append(caller.timed("/api/nothing", {}))
        return taken

    for query in islice(asked, ROUNDS):
        times["baseline"].append(seconds_to_embed([query]) * 1000 + caller.timed("/api/nothing", {}))
        for subject in subjects:
            times[subject].append(timed(subject, query))
        times["repeated"].append(timed(subject, query))
    baseline, ratios = median(times.pop("baseline")[WARM_UP:]), {}
    print(f"\nbaseline {baseline:.1f} ms")
    for name, taken in times.items():
        p50, p95 = median(taken[WARM_UP:]), quantiles(taken[WARM_UP:], n=20)[-1]
        ratios[name] = p50 / baseline, p95 / baseline
        print(f"{name}: p50 {p50:.1f} ms ({p50 / baseline:.2f}x), p95 {p95:.1f} ms ({p95 / baseline:.2f}x)")
    return ratios


def share_of_the_exact_top_ten(project, subject, query):
    # An explained recall takes no ranking from the cache.
    request = RecallRequest(subject=subject, query=query, now=LAST_DAY, explain=True)
    staged = {memory.id for memory in search(project, request).memories}
    with patch("retrieval.scan.scan.sketch_of", return_value=None):
        exact = search(project, request).memories
    return [memory.id in staged for memory in exact]


def test_recall_stays_near_the_baseline_as_the_subject_grows(caller, hub):  # noqa: F811
    sizes, asked = {"1,000": 1000, "10,000": 10_000, "250,000": 250_000}, queries()
    for name, count in sizes.items():
        blend_subject(hub.project, name, count)
        reply = hub.post("/recall", {"subject": name, "query": next(asked), "now": NOW, "explain": True})
        assert (reply["trace"]["remaining"]["narrow"], len(reply["memories"]), reply["degraded"]) == (count, 10, [])
    run_jobs(QueueName.BULK)
    assert set(Segment.objects.values_list("subject__name", flat=True)) == {"10,000", "250,000"}

    ratios = in_baselines(caller, asked, sizes)
    (p50, p95), middling, large = ratios["1,000"], ratios["10,000"][0], ratios["250,000"][0]
    for name in ("10,000", "250,000"):
        compared = islice(asked, COMPARED)
        found = [one for query in compared for one in share_of_the_exact_top_ten(hub.project, name, query)]
        print(f"{name}: {ratios[name][0] / p50:.2f}x, with {mean(found):.1%} of {len(found)} exact results")
        assert len(found) >= 9 * COMPARED
        assert mean(found) >= 0.98
    assert large / p50 <= 5
    assert middling / p50 <= 1.5
    assert p95 <= 3
    assert p50 <= 2


def test_other_subjects_do_not_slow_a_recall(caller, hub):  # noqa: F811
    asked = queries()
    for name in ("ada", "few", "many"):
        blend_subject(hub.project, name, 1000)
    with connection.cursor() as cursor:
        clone_subject(cursor, "few", 8)
        alone, _ = in_baselines(caller, asked, ["ada"])["ada"]
        clone_subject(cursor, "many", 90)
        crowded, _ = in_baselines(caller, asked, ["ada"])["ada"]
    print(f"ten times the other subjects: {crowded / alone:.2f}x")
    assert crowded / alone <= 1.2
