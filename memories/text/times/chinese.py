"""Chinese time phrases. With no spaces to go by, each pattern rules out the words that merely contain it."""

import re
from datetime import date

from memories.text.times import periods
from memories.text.times.periods import Moment, NamedPeriod, Rule, Unit

_DIGITS = {character: value for value, character in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2, "兩": 2}
_DAYS = {"大前": -3, "前": -2, "昨": -1, "今": 0, "明": 1, "后": 2, "大后": 3}
_YEARS = {"大前": -3, "前": -2, "去": -1, "今": 0, "明": 1, "后": 2}
_STEPS = {"上上": -2, "上": -1, "这": 0, "本": 0, "下下": 2, "下": 1}
_SEASONS = {"春": periods.SPRING, "夏": periods.SUMMER, "秋": periods.AUTUMN, "冬": periods.WINTER}
_HOLIDAYS = {"元旦": (1, 1), "情人节": (2, 14), "劳动节": (5, 1), "儿童节": (6, 1), "国庆": (10, 1), "圣诞": (12, 25)}
_PARTS_OF_YEAR = {"上半年": (1, 6), "下半年": (7, 6), "年初": (1, 2), "年底": (11, 2), "年末": (11, 2)}
_UNITS = {
    "分钟": Unit.MINUTE,
    "小时": Unit.HOUR,
    "天": Unit.DAY,
    "周": Unit.WEEK,
    "星期": Unit.WEEK,
    "礼拜": Unit.WEEK,
    "月": Unit.MONTH,
    "年": Unit.YEAR,
}
_A_FEW = (2, 7)

_NUMERAL = "0-9零一二两兩三四五六七八九十百"
_SMALL = "(?:[0-3]?[0-9]|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九])"
_SPELLED = "[二三四五六七八九]?十[一二三四五六七八九]?|[一二两兩三四五六七八九]{1,2}"
_COUNT = rf"(?<![{_NUMERAL}.第])(?P<count>[0-9]{{1,4}}|{_SPELLED}|几|半)"
_UNIT = rf"个?多?(?P<unit>{'|'.join(_UNITS)})(?<![{_NUMERAL}]月)多?"
_WEEK = "(?:周|星期|礼拜)"
_WEEKDAY = "(?P<weekday>[一二三四五六日天1-7])(?![次共直起定样般下些]|[0-9])"
# 目前天气, 然后天黑, 说明天气, 如今年轻人 and 过去年份 name no day or year.
_EDGE = "(?<![目之以提当从眼先空]前)(?<![然以之最先午饭]后)(?<![说证聪发表文透]明)(?<![如至当]今)(?<![过失]去)"
_STEP = "(?P<step>上上|下下|上|下|这|本)(?<![晚早马加以路网身]上)(?<![一以剩]下)(?<![日基成]本)一?个?"
_YEAR = (
    rf"(?:(?<![{_NUMERAL}])(?P<year>(?:19|20)[0-9]{{2}}|(?:一九|二[〇零])[〇零一二三四五六七八九]{{2}}) ?年"
    rf"|(?P<years>{'|'.join(_YEARS)}){_EDGE}年(?![轻龄薪级纪]))"
)
_DAY = rf"(?: ?(?P<day>{_SMALL}) ?[日号號](?![线楼]))"
_MONTH = rf"(?<![{_NUMERAL}每])(?P<month>1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九]) ?月(?!天|[一两]次)份?{_DAY}?"
_SEASON = "(?P<season>[春夏秋冬])[天季]"
_HOLIDAY = rf"(?P<holiday>{'|'.join(_HOLIDAYS)})(?![树老])节?"
_PART = "(?P<part>[上下]半年|年?[初底末](?![中一二三]))"
_NOT_EVERY = "(?<![每逢])(?<!每[个到年])(?<!每年的)"
_NOT_USUALLY = "(?!都|经常|常|总|一般|通常|喜欢)"

AHEAD = re.compile("(?<![主重需只不])要|将|打算|计划|准备|预计|即将|想去|会去|到期|截止")


def _number(written: str) -> int:
    if written.isascii():
        return int(written)
    tens, ten, ones = written.partition("十")
    if ten:
        return 10 * (_number(tens) if tens else 1) + (_number(ones) if ones else 0)
    return int("".join(str(_DIGITS[character]) for character in written))


def _amount(found: re.Match[str]) -> tuple[Unit, int, int]:
    """The unit, and the least and the most of it that the phrase may mean."""
    unit, written = _UNITS[found["unit"]], found["count"]
    if written == "几":
        return unit, *_A_FEW
    if written == "半":
        return {Unit.YEAR: (Unit.MONTH, 6, 6), Unit.MONTH: (Unit.DAY, 13, 17)}.get(unit, (Unit.DAY, 0, 0))
    if len(written) == 2 and all(character in _DIGITS for character in written):
        return unit, _DIGITS[written[0]], _DIGITS[written[1]]  # 两三天: two or three
    return unit, _number(written), _number(written)


def _distance(found: re.Match[str], moment: Moment) -> NamedPeriod | None:
    unit, least, most = _amount(found)
    if unit is Unit.YEAR and least >= 1900:
        return None  # 2020年前 is "before 2020"
    sign = -1 if found["way"] == "前" else 1
    return periods.between(moment.now, unit, sign * least, sign * most)


def _rolling(found: re.Match[str], moment: Moment) -> NamedPeriod:
    unit, _, most = _amount(found)
    if found["way"] == "前" and found["count"] == "两":
        most = 4  # 前两天 is "the other day"
    return periods.rolling(moment.now, unit, most if found["way"] in ("未来", "接下来", "过") else -most)


def _week(found: re.Match[str], moment: Moment) -> NamedPeriod | None:
    weeks = _STEPS.get(found.groupdict().get("step", ""))
    if found["weekend"]:
        if weeks is None:
            return periods.implied([periods.shifted(moment.now, Unit.WEEKEND, step) for step in (-1, 0)], moment)
        return periods.shifted(moment.now, Unit.WEEKEND, weeks)
    if not found["weekday"]:
        return periods.shifted(moment.now, Unit.WEEK, weeks or 0)
    index = 6 if found["weekday"] in "日天" else _number(found["weekday"]) - 1
    if weeks is None:
        return periods.implied(periods.weekly(moment.today, index), moment)
    return periods.weekday(moment.today, index, weeks)


def _stepped_month(found: re.Match[str], moment: Moment) -> NamedPeriod:
    month = periods.shifted(moment.now, Unit.MONTH, _STEPS[found["step"]])
    return periods.day(month.start.replace(day=_number(found["day"]))) if found["day"] else month


def _in_year(found: re.Match[str], year: int) -> NamedPeriod:
    parts = found.groupdict()
    if parts.get("day"):
        return periods.day(date(year, _number(parts["month"]), _number(parts["day"])))
    if parts.get("month"):
        return periods.months(year, _number(parts["month"]))
    if parts.get("season"):
        return periods.months(year, _SEASONS[parts["season"]], 3)
    if parts.get("holiday"):
        return periods.day(date(year, *_HOLIDAYS[parts["holiday"]]))
    if part := parts.get("part"):
        return periods.months(year, *(_PARTS_OF_YEAR.get(part) or _PARTS_OF_YEAR["年" + part]))
    return periods.months(year, 1, 12)


def _with_year(found: re.Match[str], moment: Moment) -> NamedPeriod:
    if found["year"]:
        return _in_year(found, _number(found["year"]))
    if found["season"]:
        return periods.season(moment.today, _SEASONS[found["season"]], _YEARS[found["years"]])
    return _in_year(found, moment.today.year + _YEARS[found["years"]])


def _without_year(found: re.Match[str], moment: Moment) -> NamedPeriod | None:
    return periods.implied(periods.yearly(moment.today, lambda year: _in_year(found, year)), moment)


def _stepped_season(found: re.Match[str], moment: Moment) -> NamedPeriod | None:
    if not (step := _STEPS[found["step"]]):
        return periods.season(moment.today, _SEASONS[found["season"]])
    occurrences = periods.yearly(moment.today, lambda year: _in_year(found, year))
    return (periods.previous if step < 0 else periods.following)(occurrences, moment.today)


RULES: tuple[Rule, ...] = (
    (
        re.compile(rf"(?P<days>{'|'.join(_DAYS)}){_EDGE}(?:天(?!性)|(?<=[昨今明])[日晚早]|(?<=[昨今])夜)"),
        lambda found, moment: periods.shifted(moment.now, Unit.DAY, _DAYS[found["days"]]),
    ),
    (re.compile(rf"{_COUNT} ?{_UNIT}[以之]?(?P<way>[前后])"), _distance),
    (re.compile(rf"(?P<way>最近|过去|未来|接下来|近|前|这(?=[几两])|过(?=[几两]天))的? ?{_COUNT} ?{_UNIT}"), _rolling),
    (re.compile(rf"{_STEP}{_WEEK}(?![围边期年])(?:(?P<weekend>的?周末|末)|的?{_WEEK}?{_WEEKDAY})?"), _week),
    (re.compile(rf"{_NOT_EVERY}(?<![{_NUMERAL}]){_WEEK}(?:(?P<weekend>末)|{_WEEKDAY}){_NOT_USUALLY}"), _week),
    (re.compile(rf"{_STEP}月(?![亮球饼])份?{_DAY}?"), _stepped_month),
    (re.compile(rf"{_STEP}(?<=个){_SEASON}"), _stepped_season),
    (re.compile(rf"{_YEAR}(?:的? ?(?:{_MONTH}|{_SEASON}|{_HOLIDAY}|{_PART}))?"), _with_year),
    (re.compile(rf"{_NOT_EVERY}(?:{_MONTH}|(?P<part>{'|'.join(_PARTS_OF_YEAR)}))"), _without_year),
    (re.compile(rf"{_NOT_EVERY}{_HOLIDAY}(?=那天|当天|期间|的时候)"), _without_year),
)
