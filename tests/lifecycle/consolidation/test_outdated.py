from datetime import UTC, datetime, timedelta

import pytest

from lifecycle.consolidation.outdated import change_between, is_outdated

CHANGED_AT = datetime(2025, 3, 1, tzinfo=UTC)
BEFORE, SAID = "We deploy on Tuesdays.", "The deploy went out on Tuesday."


@pytest.mark.parametrize(
    ("after", "outdates"),
    [
        ("We deploy on Thursdays.", True),
        ("We deploy on Thursdays instead of Tuesdays.", True),
        ("We deploy on Tuesdays no more, but on Thursdays.", True),
        ("We deploy on Tuesdays. Ravi signs off at 3.", False),
        ("We deploy on Tuesdays and Fridays.", False),
    ],
)
def test_only_a_value_that_was_replaced_outdates_what_was_said_before(after, outdates):
    changes = [change_between(BEFORE, after, CHANGED_AT)]
    assert is_outdated(SAID, CHANGED_AT - timedelta(days=1), changes) is outdates
    assert not is_outdated(SAID, CHANGED_AT, changes)
