"""English time phrases, and dates written in digits."""

import re
from datetime import date

from memories.text.times import periods
from memories.text.times.periods import Moment, NamedPeriod, Rule, Unit

_MONTH_NAMES = "january|february|march|april|may|june|july|august|september|october|november|december"
_MONTHS = {name[:3]: number for number, name in enumerate(_MONTH_NAMES.split("|"), 1)}
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_SHORT_WEEKDAYS = "mon|tues?|wed|thu(?:rs?)?|fri|sat|sun"
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_HOLIDAYS = {
    "christmas eve": (12, 24),
    "christmas": (12, 25),
    "new year's eve": (12, 31),
    "new year's day": (1, 1),
    "valentine's day": (2, 14),
    "halloween": (10, 31),
}
_NUMBER_NAMES = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty"""
_COUNTS = {name: (number, number) for number, name in enumerate(_NUMBER_NAMES.split(), 1)} | {
    "thirty": (30, 30),
    "a couple of": (2, 3),
    "a couple": (2, 3),
    "couple of": (2, 3),
    "a few": (2, 5),
    "few": (2, 5),
    "several": (3, 7),
    "an": (1, 1),
    "a": (1, 1),
}
_DAYS = {
    "the day before yesterday": (-2, -2),
    "the day after tomorrow": (2, 2),
    "the other day": (-7, -1),
    "yesterday": (-1, -1),
    "last night": (-1, -1),
    "today": (0, 0),
    "tonight": (0, 0),
    "this morning": (0, 0),
    "this afternoon": (0, 0),
    "this evening": (0, 0),
    "tomorrow": (1, 1),
}
_STEPS = {"last": -1, "this past": -1, "previous": -1, "this coming": 0, "this": 0, "next": 1}

_MONTH = rf"(?P<month>{_MONTH_NAMES}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?)"
_DAY = r"(?P<day>[0-3]?\d)(?P<ordinal>st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_OF_YEAR = rf"(?:(?:,? |,| of )(?:{_YEAR}|(?P<step>last|this|next) year))"
_STEP = rf"(?<!\bthe )(?<!\bmy )(?<!\bour )(?<!\bhis )(?<!\btheir )(?P<step>{'|'.join(_STEPS)})"
_COUNT = rf"(?P<count>\d{{1,4}}|{'|'.join(_COUNTS)})"
_UNIT = r"(?P<unit>minute|hour|day|weekend|week|month|year)s?"
_FULL_WEEKDAY = rf"(?P<weekday>{'|'.join(_WEEKDAYS)})"
_OF_WEEK = r"(?: (?:of )?(?P<week>last|this|next) week)"
_NOT_HABITUAL = r"(?<!every )(?<!each )(?<!other )(?<!black )"
_NO_DATE_FOLLOWS = rf"(?! (?:morning|afternoon|evening|night)s|,? (?:the )?(?:\d\d?\w* (?:of )?)?(?:{_MONTH_NAMES})\b)"
_SEASON = rf"(?P<season>{'|'.join(_SEASONS)})"
_HOLIDAY = rf"(?P<holiday>{'|'.join(_HOLIDAYS)})"
_PREPOSITION = r"(?:in|during|since|until|by|from|early|late|mid|end of|start of|beginning of)[ -]"
_NOT_A_MEASURE = r"(?![:.,]\d|%| (?:minute|hour|day|week|month|year|time|mile|km|people|word|step|dollar|token)s?\b)"

AHEAD = re.compile(
    r"\b(?:will|shall|going to|gonna|plan(?:s|ning)?|upcoming|due|until|hop(?:e|ing) to|want to|(?:am|is|are) \w+ing)\b"
    r"|'ll\b|'(?:m|re) \w+ing\b",
    re.ASCII,
)


def _count(found: re.Match[str]) -> tuple[int, int]:
    written = found["count"] or "a"
    return _COUNTS.get(written) or (int(written), int(written))


def _unit(found: re.Match[str]) -> Unit:
    return Unit[found["unit"].upper()]


def _in_year(found: re.Match[str], year: int) -> NamedPeriod:
    parts = found.groupdict()
    if parts.get("season"):
        return periods.months(year, _SEASONS[parts["season"]], 3)
    if parts.get("holiday"):
        return periods.day(date(year, *_HOLIDAYS[parts["holiday"]]))
    month = _MONTHS[parts["month"][:3]]
    return periods.day(date(year, month, int(parts["day"]))) if parts.get("day") else periods.months(year, month)


def _dated(found: re.Match[str], moment: Moment) -> NamedPeriod | None:
    """A day, month, season or holiday, in the year given or else the one implied."""
    parts = found.groupdict()
    if parts.get("year"):
        return _in_year(found, int(parts["year"]))
    if parts.get("step"):
        return _in_year(found, moment.today.year + _STEPS[parts["step"]])
    if parts.get("month") in ("may", "march") and parts.get("day") and not _is_surely_a_date(found):
        return None
    return periods.implied(periods.yearly(moment.today, lambda year: _in_year(found, year)), moment)


def _is_surely_a_date(found: re.Match[str]) -> bool:
    """Tells "on 3 May" from "all 3 may fail"."""
    before, after = found.string[max(0, found.start() - 8) : found.start()], found.string[found.end() : found.end() + 2]
    month_first = found.start("month") < found.start("day")
    introduced = re.search(r"\b(?:on|by|from|until|since|is|was|for) $", before)
    return bool(found["ordinal"] or month_first or introduced or not re.match(" [a-z]", after))


def _stepped_yearly(found: re.Match[str], moment: Moment) -> NamedPeriod | None:
    step, name = found["step"], found[0].rpartition(" ")[2]
    if step == "this" and name == "may" and re.match(" [a-z]", found.string[found.end() : found.end() + 2]):
        return None
    if step == "this":
        if found["season"]:
            return periods.season(moment.today, _SEASONS[name])
        return _in_year(found, moment.today.year)
    occurrences = periods.yearly(moment.today, lambda year: _in_year(found, year))
    return (periods.previous if _STEPS[step] < 0 else periods.following)(occurrences, moment.today)


def _weekday(found: re.Match[str], moment: Moment) -> NamedPeriod | None:
    index = [name[:3] for name in _WEEKDAYS].index(found["weekday"][:3])
    parts, occurrences = found.groupdict(), periods.weekly(moment.today, index)
    if parts.get("week"):
        return periods.weekday(moment.today, index, _STEPS[parts["week"]])
    match parts.get("step"):
        case None:
            return periods.implied(occurrences, moment)
        case "this coming":
            return periods.following(occurrences, moment.today)
        case "this" if moment.ahead:
            return periods.implied(occurrences, moment)
        case "this" | "next" as step:
            return periods.weekday(moment.today, index, _STEPS[step])
        case _:
            return periods.previous(occurrences, moment.today)


def _numeric(found: re.Match[str], _moment: Moment) -> NamedPeriod:
    month, day = int(found["month"]), int(found["day"])
    if month > 12 and found.start("year") > found.start("day"):
        month, day = day, month
    return periods.day(date(int(found["year"]), month, day))


def _either_order(found: re.Match[str], moment: Moment) -> NamedPeriod | None:
    """Before the year, either number may be the month, unless one cannot be or both are the same."""
    month, day = int(found["month"]), int(found["day"])
    return _numeric(found, moment) if max(month, day) > 12 or month == day else None


def _distance(found: re.Match[str], moment: Moment) -> NamedPeriod:
    sign = -1 if found[0].endswith(("ago", "back")) else 1
    least, most = _count(found)
    return periods.between(moment.now, _unit(found), sign * least, sign * most)


def _within(found: re.Match[str], moment: Moment) -> NamedPeriod | None:
    """In "I read it in two days" the days are a duration."""
    return _distance(found, moment) if moment.ahead else None


def _rolling(found: re.Match[str], moment: Moment) -> NamedPeriod:
    return periods.rolling(
        moment.now, _unit(found), _count(found)[1] * (1 if found["way"] in ("next", "coming") else -1)
    )


def _the_weekend(_found: re.Match[str], moment: Moment) -> NamedPeriod | None:
    return periods.implied([periods.shifted(moment.now, Unit.WEEKEND, weeks) for weeks in (-1, 0)], moment)


def _phrase(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})(?!\w)", re.ASCII)


RULES: tuple[Rule, ...] = (
    (_phrase("|".join(_DAYS)), lambda found, moment: periods.between(moment.now, Unit.DAY, *_DAYS[found[0]])),
    (
        _phrase(rf"{_STEP} (?P<unit>weekend|week|month|year)"),
        lambda found, moment: periods.shifted(moment.now, _unit(found), _STEPS[found["step"]]),
    ),
    (
        _phrase(r"the (?P<unit>weekend|week|month|year) before last"),
        lambda found, moment: periods.shifted(moment.now, _unit(found), -2),
    ),
    (_phrase("(?:over|during) the weekend"), _the_weekend),
    (_phrase(rf"(?<![\d.,-])(?<!half ){_COUNT} {_UNIT} (?:ago|back|from now)"), _distance),
    (_phrase(rf"in {_COUNT} {_UNIT}(?! ago)"), _within),
    (_phrase(rf"(?:the|these) (?P<way>past|last|next|coming) (?:{_COUNT} |(?!day)){_UNIT}(?! of\b)"), _rolling),
    (_phrase(rf"{_STEP} (?P<weekday>{'|'.join(_WEEKDAYS)}|{_SHORT_WEEKDAYS})"), _weekday),
    (_phrase(rf"{_NOT_HABITUAL}{_FULL_WEEKDAY}{_OF_WEEK}?{_NO_DATE_FOLLOWS}"), _weekday),
    (_phrase(rf"{_STEP} (?:{_MONTH}|{_SEASON}|{_HOLIDAY})"), _stepped_yearly),
    (_phrase(rf"{_MONTH} (?:the )?{_DAY}{_NOT_A_MEASURE}{_OF_YEAR}?"), _dated),
    (_phrase(rf"{_DAY} (?:of )?{_MONTH}{_OF_YEAR}?"), _dated),
    (_phrase(rf"(?:{_PREPOSITION})?(?:{_MONTH}|(?:the )?{_SEASON}|{_HOLIDAY}){_OF_YEAR}"), _dated),
    (_phrase(rf"{_PREPOSITION}{_MONTH}(?!'s|\.? (?:the )?\d)"), _dated),
    (_phrase(rf"(?:over|during) the {_SEASON}"), _dated),
    (_phrase(rf"(?:on|at|for|over) {_HOLIDAY}"), _dated),
    (
        _phrase(rf"(?:{_PREPOSITION}|year ){_YEAR}(?![-/]\d){_NOT_A_MEASURE}"),
        lambda found, _moment: periods.months(int(found["year"]), 1, 12),
    ),
    (_phrase(rf"(?<![./-]){_YEAR}([-/.])(?P<month>[01]?\d)\2{_DAY}(?:t[\d:]{{5,8}}z?|(?![.-]\d))"), _numeric),
    (_phrase(rf"(?<![./-])(?P<month>[0-3]?\d)([-/.])(?P<day>[0-3]?\d)\2{_YEAR}(?![.-]\d)"), _either_order),
)
