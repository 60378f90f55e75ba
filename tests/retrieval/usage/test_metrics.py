from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest
from django.db import connection

from memories.models import Subject
from retrieval.models import LoggedRecall, MemoryUse
from retrieval.usage.feedback import give_feedback
from retrieval.usage.log import Cost
from retrieval.usage.metrics import Ratio, recall_metrics
from retrieval.usage.roll_up import roll_up_all
from retrieval.usage.rollups import Window, prune_rollups
from tests.support.logged import episodes, log

NOON = datetime(2025, 3, 31, 12, 30, 30, tzinfo=UTC)


def at(moment):
    return patch("retrieval.usage.log.timezone.now", return_value=moment)


def test_a_known_history_gives_its_metrics(hub, other_hub):
    cat, oboe = pair = episodes(hub, "I have a ragdoll cat.", "My oboe needs new reeds.")
    Subject.objects.update(history_tokens=1000)
    first = log(hub.project, pair, scores=[0.9, 0.5], cost=Cost(10, 2, 2, 100))
    second = log(hub.project, [cat], scores=[0.7], cost=Cost(20, 1, 2, 60))
    log(hub.project, [oboe], scores=[0.3], cost=Cost(40, 0, 2, 40))
    log(hub.project, cost=Cost(300, 0, 2))
    log(other_hub.project)
    give_feedback(hub.project, first, used=[cat.pk], relevant={cat.pk: True, oboe.pk: False})
    give_feedback(hub.project, second, relevant={cat.pk: True})

    for window in Window:
        total = recall_metrics(hub.project, window).total
        assert (total.recalls, total.relevance.value, total.relevance.whole) == (4, pytest.approx(0.6), 4)
        assert (total.judged_relevance, total.utilization, total.coverage) == (Ratio(2, 3), Ratio(1, 2), Ratio(1, 3))
        assert (total.empty, total.cache_hits) == (Ratio(1, 4), Ratio(3, 8))
        assert (total.latency_p50_ms, total.latency_p95_ms) == (20, 300)
        assert (total.tokens_saved, total.tokens_saved_share.value) == (3800, 0.95)


def test_no_data_is_none_and_never_zero(project):
    figures = recall_metrics(project, Window.WEEK)
    for step in (figures.total, *figures.series):
        ratios = (step.relevance, step.judged_relevance, step.utilization, step.coverage, step.empty, step.cache_hits)
        assert {ratio.value for ratio in ratios} | {step.latency_p50_ms, step.tokens_saved} == {None}


def test_each_window_holds_its_own_recalls_and_pruning_changes_none(project):
    for age in (timedelta(), *(timedelta(hours=hours) for hours in (0.5, 5, 72, 480, 2400))):
        with at(NOON - age):
            log(project)
    before = {window: recall_metrics(project, window, NOON) for window in Window}
    assert [figures.total.recalls for figures in before.values()] == [2, 3, 4, 5]
    assert [step.start.isoformat()[11:16] for step in before[Window.HOUR].series if step.recalls] == ["12:00", "12:30"]
    assert prune_rollups(project, NOON) == 4 + 3 + 2 + 1
    assert {window: recall_metrics(project, window, NOON) for window in Window} == before


def test_late_feedback_counts_where_its_recall_does(hub):
    families = episodes(hub, "I have a ragdoll cat.")
    with at(NOON):
        recall_id = log(hub.project, families)
    give_feedback(hub.project, recall_id, used=[families[0].pk])
    assert recall_metrics(hub.project, Window.HOUR, NOON).series[-1].utilization == Ratio(1, 1)


@pytest.mark.django_db(transaction=True)
def test_concurrent_recalls_and_feedback_lose_no_count(hub):
    pair = episodes(hub, "I have a ragdoll cat.", "My oboe needs new reeds.")
    shared = log(hub.project, pair)

    def caller(number):
        try:
            for _ in range(10):
                MemoryUse.objects.filter(pk=pair[number % 2].pk).update(last_used_at=None)
                for recall_id in (log(hub.project, pair[:: number % 2 * 2 - 1]), shared):
                    give_feedback(hub.project, recall_id, used=[family.pk for family in pair])
                roll_up_all()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(caller, range(4)))
    total = recall_metrics(hub.project, Window.DAY).total
    assert (LoggedRecall.objects.count(), total.recalls, total.utilization) == (41, 41, Ratio(82, 82))
    assert set(MemoryUse.objects.values_list("helpful", flat=True)) == {41}
