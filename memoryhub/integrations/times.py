"""Times as other systems write them: epoch numbers of any usual unit, or text."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache, partial
from typing import Annotated, cast
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser
from pydantic import BeforeValidator

from memories.inputs import YEARS

# Seconds, milliseconds, microseconds, nanoseconds: between 1973 and 2100, no number can be two of them.
EPOCH_UNITS = (1, 10**3, 10**6, 10**9)
EPOCH_SECONDS = (10**8, datetime(YEARS[-1], 12, 31, tzinfo=UTC).timestamp())
LONGEST_TIME = 80
TICK = timedelta(microseconds=1)
ADVICE = "write it as ISO 8601, such as 2025-03-01T09:30:00+08:00"

_EPOCH = re.compile(r"\d{9,}(\.\d*)?|\d\.\d+[eE]\+?\d+|0(\.0*)?")
# dateutil takes "GMT+8" the POSIX way, as eight hours behind.
_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-])")
_YEAR_FIRST = re.compile(r"\d{4}")
_CHINESE_DATE = str.maketrans({"年": "-", "月": "-", "日": " "})
_FILL_INS = (datetime(2001, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))


def read_time(value: object, zone: tzinfo = UTC) -> datetime | None:
    """Parse a time, in `zone` if it has no offset. None for a blank or zero. Raises ValueError if it is ambiguous."""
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
    moment = _from_text(value, zone=zone)
    if moment.year not in YEARS:
        raise ValueError(f"must lie between the years {YEARS[0]} and {YEARS[-1]}")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def read_last_moment(value: object) -> datetime | None:
    """Parse a time as `read_time` does, but read a bare date as the end of that day."""
    start = read_time(value)
    if start is None or not isinstance(value, str) or _EPOCH.fullmatch(value.strip()):
        return start
    is_date = _from_text(value.strip(), default_hour=12) != start
    return start + timedelta(days=1) - TICK if is_date else start


def _from_epoch(number: float) -> datetime:
    earliest, latest = EPOCH_SECONDS
    for unit in EPOCH_UNITS:
        if earliest * unit <= number <= latest * unit:
            return datetime.fromtimestamp(number / unit, UTC)
    raise ValueError(f"is not an epoch time between the years 1973 and {YEARS[-1]}")


def _from_text(text: str, default_hour: int = 0, zone: tzinfo = UTC) -> datetime:
    """Parse with dateutil under opposite defaults, and refuse the text if the two results differ."""
    text = _BEFORE_OFFSET.sub("", text.translate(_CHINESE_DATE))
    orders = (False, not _YEAR_FIRST.match(text))
    offset = partial(_offset, zone)
    try:
        moment, other = (
            parser.parse(text, default=fill.replace(hour=default_hour), dayfirst=order, tzinfos=offset)
            for order, fill in zip(orders, _FILL_INS, strict=True)
        )
    except (ValueError, OverflowError):
        raise ValueError(f"is not a time with a known offset: {ADVICE}") from None
    if moment != other:
        raise ValueError(f"is incomplete, or could be read day first or month first: {ADVICE}")
    return cast(datetime, moment)


def _offset(zone: tzinfo, name: str | None, seconds: int | None) -> tzinfo | int:
    if name and seconds is None:
        raise ValueError("an abbreviation such as CST names several zones")
    return zone if seconds is None else seconds


def read_zone(name: object) -> ZoneInfo | None:
    if name is None:
        return None
    if not isinstance(name, str) or name not in _zone_names():
        raise ValueError("must be an IANA time zone, such as Asia/Shanghai")
    return ZoneInfo(name)


@cache
def _zone_names() -> set[str]:
    return available_timezones()


LooseTime = Annotated[datetime | None, BeforeValidator(read_time)]
Zone = Annotated[ZoneInfo | None, BeforeValidator(read_zone)]
LooseEnd = Annotated[datetime | None, BeforeValidator(read_last_moment)]
