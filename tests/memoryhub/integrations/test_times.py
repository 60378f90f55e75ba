import pytest

from memoryhub.integrations.times import read_last_moment


@pytest.mark.parametrize("date", ["2030-12-31", " 2030-12-31 ", "31 December 2030", "Dec 31, 2030", "2030年12月31日"])
def test_a_date_lasts_until_the_end_of_its_day_however_it_is_written(date):
    assert read_last_moment(date).isoformat() == "2030-12-31T23:59:59.999999+00:00"


@pytest.mark.parametrize("time", ["2030-12-31T00:00:00Z", "31 December 2030 00:00", "1924905600", 1924905600])
def test_midnight_is_not_taken_for_a_date(time):
    assert read_last_moment(time).isoformat() == "2030-12-31T00:00:00+00:00"
