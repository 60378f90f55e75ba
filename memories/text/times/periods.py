"""Calendar arithmetic for time phrases. Weeks start on Monday; seasons are the northern ones, in whole months."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import Enum, auto

from dateutil.relativedelta import relativedelta

DAY = timedelta(days=1)
SPRING, SUMMER, AUTUMN, WINTER = 3, 6, 9, 12


class Unit(Enum):
    MINUTE = auto()
    HOUR = auto()
    DAY = auto()
    WEEK = auto()
    WEEKEND = auto()
    MONTH = auto()
    YEAR = auto()


_STEPS = {
    Unit.MINUTE: relativedelta(minutes=1),
    Unit.HOUR: relativedelta(hours=1),
    Unit.DAY: relativedelta(days=1),
    Unit.WEEK: relativedelta(weeks=1),
    Unit.WEEKEND: relativedelta(weeks=1),
    Unit.MONTH: relativedelta(months=1),
    Unit.YEAR: relativedelta(years=1),
}


@dataclass(frozen=True, slots=True)
class NamedPeriod:
    """Whole days; the end is exclusive."""

    start: date
    end: date


@dataclass(frozen=True, slots=True)
class Moment:
    """When a phrase was said, and whether its sentence looks ahead."""

    now: datetime
    ahead: bool

    @property
    def today(self) -> date:
        return self.now.date()


Rule = tuple[re.Pattern[str], Callable[[re.Match[str], Moment], NamedPeriod | None]]


def day(when: date) -> NamedPeriod:
    return NamedPeriod(when, when + DAY)


def months(year: int, first: int, count: int = 1) -> NamedPeriod:
    start = date(year, first, 1)
    return NamedPeriod(start, start + relativedelta(months=count))


def weekday(today: date, index: int, weeks: int = 0) -> NamedPeriod:
    """A day of this week, or of one so many weeks away; Monday is 0."""
    return day(today + timedelta(days=index - today.weekday(), weeks=weeks))


def shifted(now: datetime, unit: Unit, count: int) -> NamedPeriod:
    """The calendar unit that lies `count` units from now. Hours and minutes give the day that they fall on."""
    if unit in (Unit.WEEK, Unit.WEEKEND):
        first = 0 if unit is Unit.WEEK else 5
        return NamedPeriod(weekday(now.date(), first, count).start, weekday(now.date(), 6, count).end)
    then = _moved(now, unit, count)
    if unit is Unit.MONTH:
        return months(then.year, then.month)
    return months(then.year, 1, 12) if unit is Unit.YEAR else day(then)


def between(now: datetime, unit: Unit, one: int, other: int) -> NamedPeriod:
    """Every unit from one count to the other: "a few days ago"."""
    return NamedPeriod(shifted(now, unit, min(one, other)).start, shifted(now, unit, max(one, other)).end)


def rolling(now: datetime, unit: Unit, count: int) -> NamedPeriod:
    """From today to `count` units away: "the past two weeks"."""
    first, last = sorted((now.date(), _moved(now, unit, count)))
    return NamedPeriod(first, last + DAY)


def yearly(today: date, of_year: Callable[[int], NamedPeriod]) -> list[NamedPeriod]:
    """The occurrences around today, in order. Four years either way reach a 29 February."""
    found = []
    for year in range(today.year - 4, today.year + 5):
        try:
            found.append(of_year(year))
        except ValueError:
            continue
    return found


def weekly(today: date, index: int) -> list[NamedPeriod]:
    return [weekday(today, index, weeks) for weeks in (-1, 0, 1)]


def implied(periods: list[NamedPeriod], moment: Moment) -> NamedPeriod | None:
    """The occurrence that a bare "in March" means: the one under way, else the next or the last by the tense."""
    if moment.ahead:
        return next((period for period in periods if period.end > moment.today), None)
    return next((period for period in reversed(periods) if period.start <= moment.today), None)


def previous(periods: list[NamedPeriod], today: date) -> NamedPeriod | None:
    return next((period for period in reversed(periods) if period.end <= today), None)


def following(periods: list[NamedPeriod], today: date) -> NamedPeriod | None:
    return next((period for period in periods if period.start > today), None)


def season(today: date, first_month: int, years: int = 0) -> NamedPeriod:
    """This year's season, or that of so many years away. Until March, this winter is the one that began last year."""
    began_last_year = first_month == WINTER and today.month < SPRING
    return months(today.year + years - began_last_year, first_month, 3)


def _moved(now: datetime, unit: Unit, count: int) -> date:
    then: datetime = now + _STEPS[unit] * count
    return then.date()
