"""Times as other systems write them: epoch numbers of any usual unit, or text."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

from dateutil import parser
from pydantic import BeforeValidator

from memories.inputs import YEARS

# Seconds, milliseconds, microseconds, nanoseconds: between 1973 and 2100, no number can be two of them.
EPOCH_UNITS = (1, 10**3, 10**6, 10**9)
EPOCH_SECONDS = (10**8, datetime(YEARS[-1], 12, 31, tzinfo=UTC).timestamp())
LONGEST_TIME = 80
DATE_LENGTH = len("2025-01-31")
TICK = timedelta(microseconds=1)
ADVICE = "write it as ISO 8601, such as 2025-03-01T09:30:00+08:00"

_EPOCH = re.compile(r"\d{9,}(\.\d*)?|\d\.\d+[eE]\+?\d+|0(\.0*)?")
_YEAR_FIRST = re.compile(r"\d{4}")
_CHINESE_DATE = str.maketrans({"年": "-", "月": "-", "日": " "})
_FILL_INS = (datetime(2001, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))


def read_time(value: object) -> datetime | None:
    """None for a blank or zero. A time with no offset is UTC. Raises ValueError where it would have to guess."""
    if isinstance(value, str):
        value = value.strip()
        if len(value) > LONGEST_TIME:
            raise ValueError(f"is not a time: {ADVICE}")
        if _EPOCH.fullmatch(value):
            value = float(value)
    if value in (None, "", 0):
        return None
    if isinstance(value, int | float):
        return _from_epoch(value)
    if not isinstance(value, str):
        raise ValueError(f"is not a time: {ADVICE}")
    moment = _from_text(value)
    if moment.year not in YEARS:
        raise ValueError(f"must lie between the years {YEARS[0]} and {YEARS[-1]}")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def read_last_moment(value: object) -> datetime | None:
    """The same, but a date stands for its whole day, and this is that day's last moment."""
    start = read_time(value)
    is_date = isinstance(value, str) and len(value) <= DATE_LENGTH and not value.isdigit()
    return start + timedelta(days=1) - TICK if start and is_date else start


def _from_epoch(number: float) -> datetime:
    earliest, latest = EPOCH_SECONDS
    for unit in EPOCH_UNITS:
        if earliest * unit <= number <= latest * unit:
            return datetime.fromtimestamp(number / unit, UTC)
    raise ValueError(f"is not an epoch time between the years 1973 and {YEARS[-1]}")


def _from_text(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        # dateutil takes "GMT+8" the POSIX way, as eight hours behind.
        text = re.sub(r"(?:GMT|UTC)(?=[+-])", "", text.translate(_CHINESE_DATE))
    orders = (False,) if _YEAR_FIRST.match(text) else (False, True)
    try:
        readings = {
            parser.parse(text, default=fill, dayfirst=order, tzinfos=_offset) for order in orders for fill in _FILL_INS
        }
    except (ValueError, OverflowError):
        raise ValueError(f"is not a time with a known offset: {ADVICE}") from None
    if len(readings) > 1:
        raise ValueError(f"is incomplete, or could be read day first or month first: {ADVICE}")
    moment: datetime = readings.pop()
    return moment


def _offset(name: str | None, seconds: int | None) -> int:
    if name and seconds is None:
        raise ValueError("an abbreviation such as CST names several zones")
    return seconds or 0


LooseTime = Annotated[datetime | None, BeforeValidator(read_time)]
LooseEnd = Annotated[datetime | None, BeforeValidator(read_last_moment)]
