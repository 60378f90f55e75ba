"""The whole dashboard page against the size of the recall log."""

import time

import pytest
from django.utils import timezone

from memories.models import Project
from memoryhub.console.roles import OperatorRole
from retrieval.usage.rollups import Window
from tests.benchmarks.test_recall_figures import fill_log
from tests.memoryhub.console.operator import Operator

pytestmark = pytest.mark.benchmark


def operator_with(recalls):
    project = Project.objects.create(name=f"{recalls} recalls")
    fill_log(project, recalls, timezone.now())
    return Operator(project, OperatorRole.VIEWER, name=str(recalls))


def seconds(operator, window):
    start = time.perf_counter()
    operator.get("dashboard", period=window)
    return time.perf_counter() - start


def test_the_dashboard_of_a_million_recalls_takes_at_most_three_times_that_of_ten_thousand(db):
    small, large = operator_with(10_000), operator_with(1_000_000)
    assert "median of 1,000,000" in large.reads("dashboard", period=Window.MONTH)

    ratios = []
    for window in Window:
        runs = [(seconds(small, window), seconds(large, window)) for _ in range(10)]
        few, many = map(min, zip(*runs, strict=True))
        ratios.append(many / few)
        print(f"\ndashboard, {window}: {few * 1000:.0f} ms, then {many * 1000:.0f} ms: {many / few:.2f} times")
    assert max(ratios) <= 3
