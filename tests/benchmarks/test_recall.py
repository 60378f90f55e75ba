"""Fast recall of uncached queries over HTTP. The floor is one bare embedding and one request that does nothing."""

import random
from statistics import median, quantiles

import pytest
from django.db import connection

from memories.models import Family, Job, Lane
from tests.benchmarks.chatter import conversation, question
from tests.benchmarks.cloning import clone_subject
from tests.benchmarks.test_write_path import caller, seconds_to_embed  # noqa: F401
from tests.hub import run_jobs

pytestmark = pytest.mark.benchmark

SESSION_LENGTH = 20
ROUNDS, WARM_UP = 330, 30


def remember(hub, dice, subject, count):
    for session in range(count // SESSION_LENGTH):
        hub.send(subject, session=f"chat {session}", messages=conversation(dice, SESSION_LENGTH))
    run_jobs(Lane.EPISODES)
    Job.objects.all().delete()
    assert Family.objects.filter(subject__name=subject).count() >= count


def in_floors(caller, dice, subject):  # noqa: F811
    """p50 and p95. The two are timed in turns, so that a slow moment of the machine slows both."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
    caller.connection.close()  # the server may have closed it while the memories were formed
    recalls, floors = [], []
    for _ in range(ROUNDS):
        query = question(dice)
        floors.append(seconds_to_embed([query]) * 1000 + caller.timed("/api/nothing", {}))
        recalls.append(caller.timed("/api/v1/recall", {"subject": subject, "query": query}))
    reply = caller.post("/api/v1/recall", {"subject": subject, "query": question(dice), "explain": True})
    assert (len(reply["memories"]), reply["degraded"]) == (10, [])
    floor, p50, p95 = median(floors[WARM_UP:]), median(recalls[WARM_UP:]), quantiles(recalls[WARM_UP:], n=20)[-1]
    print(
        f"\n{reply['trace']['remaining']['narrow']} memories of {Family.objects.count()}: floor {floor:.1f} ms, "
        f"p50 {p50:.1f} ms ({p50 / floor:.2f}x), p95 {p95:.1f} ms ({p95 / floor:.2f}x)"
    )
    return p50 / floor, p95 / floor


def test_recall_stays_near_the_floor_as_the_subject_and_its_neighbours_grow(caller, hub):  # noqa: F811
    dice = random.Random(0)
    remember(hub, dice, "ada", 1000)
    remember(hub, dice, "few", 1000)
    remember(hub, dice, "many", 1000)
    with connection.cursor() as cursor:
        clone_subject(cursor, "few", 8)
        p50, p95 = in_floors(caller, dice, "ada")
        clone_subject(cursor, "many", 90)
        crowded, _ = in_floors(caller, dice, "ada")
    remember(hub, dice, "large", 10_000)
    large, _ = in_floors(caller, dice, "large")
    print(f"ten times the other subjects: {crowded / p50:.2f}x; ten times the memories: {large / p50:.2f}x")
    assert p50 <= 3
    assert p95 <= 5
    assert crowded / p50 <= 1.2
    assert large / p50 <= 2.5
