from datetime import datetime, timedelta, timezone

import pytest

from memories.extraction.validity import Validity, validity_of

EAST = timezone(timedelta(hours=8))
SAID_AT = datetime(2022, 3, 1, 0, 30, tzinfo=EAST)


def day(month, number, year=2022):
    return datetime(year, month, number, tzinfo=EAST)


@pytest.mark.parametrize(
    ("said", "type", "is_change", "validity"),
    [
        ("I sold my bike yesterday.", "profile", True, Validity(day(2, 28))),
        ("我昨天把自行车卖了。", "profile", True, Validity(day(2, 28))),
        ("I moved to Bergen last month.", "profile", True, Validity(day(2, 1))),
        ("I quit my job today.", "profile", True, Validity()),
        ("I've lived in Oslo since 2019.", "profile", False, Validity(day(1, 1, 2019))),
        ("Starting next month I work at Fiat.", "profile", True, Validity(day(4, 1))),
        ("从下个月起我在银行上班。", "profile", True, Validity(day(4, 1))),
        ("I'm on leave until June.", "state", False, Validity(end=day(7, 1))),
        ("I'm moving to Quito next month.", "plan", False, Validity(end=day(5, 1))),
        ("I was born in 1988.", "profile", False, Validity()),
        ("My birthday is on 9 June.", "profile", False, Validity()),
    ],
)
def test_valid_time_is_read_against_the_moment_of_speaking(said, type, is_change, validity):
    assert validity_of(said, type, is_change, SAID_AT) == validity
