import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.episodes.segment import segment
from memories.text.sentences import MAX_VERBATIM_CHARS, split_sentences

BEES = "I keep bees. The bees live in two hives. Each hive gives honey. I sell the honey in jars."
TAXES = "My tax return is late. The tax office sent a letter. The letter asks for receipts. I lost the receipts."
CAT = "家里有一只猫。猫喜欢晒太阳。猫每天睡很久。猫最爱吃鱼。"
WORK = "公司下月搬家。新公司离地铁很近。地铁只要十分钟。同事都坐地铁。"


@pytest.mark.parametrize(
    ("gap", "episodes"),
    [
        ("", ["Hi! I went hiking. It rained. We still had fun.\n\nHow are you?"]),
        ("", ["Thanks! By the way, I now lead five engineers."]),
        (" ", ["The build is green.", "Oh, by the way, I moved to Ghent."]),
        ("", ["报告写完了。", "对了，我对核桃过敏。"]),
        (" ", [BEES, TAXES]),
        ("", [CAT, WORK]),
        ("\n\n", [f"Some news:\n\n{BEES}", "Something else is on my mind.", TAXES]),
    ],
)
def test_a_message_is_cut_where_its_topic_changes(gap, episodes):
    text = gap.join(episodes)
    assert [span.of(text) for span in segment(text)] == episodes


PIECES = [
    BEES,
    CAT,
    "By the way",
    "对了",
    "```",
    "`",
    "https://a.b/c.D",
    "\n",
    "\n\n",
    "\r\n",
    " ",
    "\u3000",
    "\x1c",
    "- ",
]
PIECES += [".", "。", "?", '"', "“", "(", "'", "ok", "x" * 700, "字" * 450, "word " * 120, "😀", "e\u0301"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=10), max_size=25).map("".join))
def test_spans_rejoin_to_the_source(text):
    for spans in (split_sentences(text), segment(text)):
        position = 0
        for span in spans:
            assert position <= span.start < span.end <= span.start + MAX_VERBATIM_CHARS
            assert not text[position : span.start].strip()
            assert span.of(text) == span.of(text).strip()
            position = span.end
        assert not text[position:].strip()
