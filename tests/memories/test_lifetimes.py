from datetime import datetime, timedelta

import pytest
from django.utils import timezone


def last_interval(hub):
    (fact,) = hub.facts()
    intervals = [
        (datetime.fromisoformat(row["valid_from"]), datetime.fromisoformat(row["valid_until"]))
        for row in hub.get(f"/memories/{fact['id']}/revisions")["items"]
    ]
    return max(intervals), fact


@pytest.mark.parametrize("days_ago", [900, 10], ids=["in effect", "still to come"])
def test_a_lifetime_runs_from_the_start_of_the_last_revision(hub, days_ago):
    said = timezone.now().replace(microsecond=0) - timedelta(days=days_ago)
    start, lifetime = said + timedelta(days=120), timedelta(days=hub.project.policy.lifecycle.lifetime_days["state"])
    slot = {"key": "shift", "type": "state"}
    hub.state("I am on day shifts.", at=(said - timedelta(days=5)).isoformat(), **slot)
    hub.state("I am on night shifts.", at=said.isoformat(), valid_from=start.isoformat(), **slot)

    interval, fact = last_interval(hub)
    assert interval == (start, start + lifetime)
    assert fact["valid_from"] < fact["valid_until"]
