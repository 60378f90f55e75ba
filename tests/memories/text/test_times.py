from datetime import UTC, date, datetime, time, timedelta, timezone
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.text.times.phrases import find_times

SUNDAY = datetime.fromisoformat("2024-03-17T15:00+08:00")


def days(text, reference=SUNDAY):
    """The first and the last day of each phrase."""
    return [f"{p.start.date()} {(p.end - timedelta(days=1)).date()}" for p in find_times(text, reference)]


@pytest.mark.parametrize("text", ["I sold my bike yesterday", "我昨天把自行车卖了"])
def test_yesterday_follows_the_offset_of_the_observation(text):
    (phrase,) = find_times(text, datetime.fromisoformat("2022-03-01T00:30+08:00"))
    assert phrase.start.isoformat() == "2022-02-28T00:00:00+08:00"
    assert phrase.end.isoformat() == "2022-03-01T00:00:00+08:00"


PHRASES = {
    "2024-03-09 2024-03-10": ["last weekend", "this past weekend", "上周末", "上个周末", "上週末"],
    "2024-03-16 2024-03-17": ["this weekend", "over the weekend", "这个周末", "周末去爬山了"],
    "2024-03-17 2024-03-17": ["Today", "this morning", "two hours ago", "今晚", "半小时前"],
    "2024-03-16 2024-03-16": ["last night", "yesterday's game", "昨晚", "20 hours ago"],
    "2024-03-15 2024-03-15": ["the day before yesterday", "前天", "last Friday", "last Fri", "on Friday", "这周五"],
    "2024-03-14 2024-03-14": ["three days ago", "3 days ago", "三天前", "３天之前", "大前天"],
    "2024-03-19 2024-03-19": ["后天", "I'll be there in two days", "两天后", "next Tuesday", "下周二", "周二要开会"],
    "2024-03-22 2024-03-22": ["I'm flying on Friday", "We will meet this Friday", "下个星期五"],
    "2024-03-08 2024-03-08": ["上周五", "Friday last week", "上礼拜五"],
    "2024-03-04 2024-03-10": ["last week", "a week ago", "上周", "上个星期", "一周前"],
    "2024-02-26 2024-03-03": ["the week before last", "two weeks ago", "上上周"],
    "2024-03-03 2024-03-17": ["in the past two weeks", "最近两周", "过去14天"],
    "2024-03-12 2024-03-15": ["a few days ago"],
    "2024-03-14 2024-03-15": ["a couple of days ago", "两三天前"],
    "2024-02-01 2024-02-29": ["last month", "in February", "last February", "Feb 2024", "上个月", "2月份", "今年二月"],
    "2024-02-29 2024-02-29": ["on February 29th", "29 Feb", "2024-02-29T10:00:00Z", "2月29号", "上个月29号"],
    "2023-05-07 2023-05-07": ["May 7th, 2023", "on 7 May", "the 7th of May", "2023/5/7", "去年五月七号"],
    "2023-05-25 2023-05-25": ["25/5/2023", "Thursday, 25 May 2023", "2023年5月25日", "二〇二三年五月二十五日"],
    "2024-07-13 2024-07-13": ["on 13.07.2024.", "7/13/2024", "13-07-2024", "是13.7.2024的"],
    "2023-05-05 2023-05-05": ["05.05.2023"],
    "2023-05-01 2023-05-31": ["in May", "May last year", "in May 2023", "2023 年 5 月"],
    "2024-05-01 2024-05-31": ["I'm moving in May", "next May", "我打算五月搬家"],
    "2023-06-01 2023-08-31": ["last summer", "the summer of 2023", "去年夏天", "上个夏天"],
    "2023-12-01 2024-02-29": ["last winter", "去年冬天"],
    "2023-09-01 2023-09-30": ["six months ago", "半年前", "6个月前"],
    "2023-12-25 2023-12-25": ["last Christmas", "去年圣诞节"],
    "2023-11-01 2023-12-31": ["去年年底", "去年底"],
    "2023-01-01 2023-12-31": ["last year", "in 2023", "a year ago", "去年", "2023年"],
    "2004-01-01 2004-12-31": ["twenty years ago", "二十年前"],
}


@pytest.mark.parametrize(("text", "meant"), [(text, meant) for meant, texts in PHRASES.items() for text in texts])
def test_a_phrase_names_its_days(text, meant):
    assert days(text) == [meant]


@pytest.mark.parametrize(
    "text",
    [
        "We may march on, and this may fall",
        "All 3 may fail",
        "April said that June is kind",
        "We deploy on Tuesdays, and every Friday",
        "I read it in two days",
        "It fits in 2048 tokens",
        "my last year at school",
        "version 2023.1.4.7",
        "on 03.04.2024, or 3/4/2024, or 03-04-2024",
        "build 13.07.2024.5, due 13.13.2024",
        "9999 years ago",
        "我每周三去图书馆，每年五月体检",
        "目前天气不错，然后天就黑了，这说明天气多变",
        "晚上周围很安静，我喜欢五月天",
        "如今年轻人一周三次健身",
        "坐5号线",
    ],
)
def test_what_only_looks_like_a_date_is_none(text):
    assert days(text) == []


def test_each_phrase_of_a_text_is_found_with_its_place():
    text = "İ left 😀 last week, 明天回来"
    assert [phrase.span.of(text) for phrase in find_times(text, SUNDAY)] == ["last week", "明天"]


WORDS = [text for texts in PHRASES.values() for text in texts] + [
    *("last", "next", "ago", "in", "the", "of", "31", "0", "9999", "years", "may", "february", "week", ",", "/", "-"),
    *"上下个周月年天前后十两几半三〇号末底初冬",
]
OFFSETS = st.integers(-23 * 60, 23 * 60).map(lambda minutes: timezone(timedelta(minutes=minutes)))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(WORDS), max_size=8), st.sampled_from(["", " "]), st.datetimes(timezones=OFFSETS))
def test_any_phrases_at_any_moment_give_ordered_whole_days(words, gap, reference):
    phrases = find_times(gap.join(words), reference)
    assert all(one.span.end <= other.span.start for one, other in pairwise(phrases))
    for phrase in phrases:
        assert phrase.start.astimezone(UTC) < phrase.end.astimezone(UTC)
        assert phrase.start.time() == phrase.end.time() == time()
        assert phrase.start.utcoffset() == reference.utcoffset()


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 9999), st.dates(date(1970, 1, 1), date(2200, 1, 1)), st.times(), OFFSETS)
def test_both_languages_count_days_back_alike(count, today, clock, offset):
    reference, then = datetime.combine(today, clock, offset), today - timedelta(days=count)
    assert days(f"{count} days ago", reference) == days(f"{count}天前", reference) == [f"{then} {then}"]
