from datetime import UTC, datetime

import pytest

from memories.text.spans import Span
from memoryhub.console.presentation.charts import bar_chart, line_chart
from memoryhub.console.presentation.marking import MAX_DIFF_WORDS, excerpt, highlight, word_diff
from memoryhub.console.presentation.numbers import count, milliseconds, percent

STARTS = [datetime(2025, 3, 1, hour, tzinfo=UTC) for hour in range(4)]
SHAPES = {"plain": "{}", "added": "[+{}]", "removed": "[-{}]", "quoted": "[{}]"}


def marked(pieces):
    return "".join(SHAPES[piece.mark].format(piece.text) for piece in pieces)


@pytest.mark.parametrize(
    ("old", "new", "diff"),
    [
        ("I live in Oslo.", "I live in Bergen.", "I live in [-Oslo][+Bergen]."),
        ("I work at Elm Mills.", "I work at Oak Labs.", "I work at [-Elm Mills][+Oak Labs]."),
        ("I row a lot. Today I ran far.", "Today I ran far.", "[-I row a lot.]Today I ran far."),
        ("I row.", "I row daily.", "I row[+ daily]."),
        ("我住在成都。", "我现在住在厦门。", "我[+现在]住在[-成都][+厦门]。"),
        ("卡号K204\n有效", "卡号K240\n有效", "卡号[-K204][+K240]\n有效"),
    ],
)
def test_a_diff_marks_whole_words_and_chinese_characters(old, new, diff):
    assert marked(word_diff(old, new)) == diff


def test_a_very_long_text_is_shown_as_replaced_whole():
    text = "a " * MAX_DIFF_WORDS
    assert [piece.mark for piece in word_diff(text, f"{text}b")] == ["removed", "added"]


def test_overlapping_spans_lose_and_repeat_no_text():
    assert marked(highlight("abcdefg", [Span(2, 5), Span(1, 3), Span(2, 4)])) == "a[bc][de]fg"


def test_an_excerpt_shows_where_it_was_cut():
    assert marked(excerpt("x" * 300 + "quote.", Span(300, 305))) == "…" + "x" * 200 + "[quote]."


def test_a_step_with_no_data_breaks_the_line_and_zero_does_not():
    chart = line_chart(STARTS, {"main": [1, 0, None, 0.5]}, percent, top=1)
    assert [line.points for line in chart.lines] == [[(12.5, 0), (37.5, 100)], [(87.5, 50)]]
    assert chart.columns[2].title == "2025-03-01 02:00 · no data"


def test_bars_stack_under_a_round_top():
    chart = bar_chart(STARTS, {"a": [0, 0, 0, 20], "b": [0, 0, 0, 10]}, count)
    assert (chart.levels, [(bar.y, bar.height) for bar in chart.bars]) == (["40", "20", "0"], [(50, 50), (25, 25)])


def test_a_share_reads_as_all_or_nothing_only_when_it_is():
    assert list(map(percent, [None, 0, 0.00001, 0.99999, 1])) == ["no data", "0%", "0.1%", "99.9%", "100%"]


def test_times_take_the_unit_that_suits_them():
    assert list(map(milliseconds, [0.42, 35.4, 2500, 600_000])) == ["0.4 ms", "35 ms", "2.5 s", "10 min"]
