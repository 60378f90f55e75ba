import pytest

from memories.text.sentences import MAX_SENTENCE_CHARS, split_sentences

LINK = "https://example.com/a.B?q=" + "x.Y" * 200
WRAPPED = "The migration failed on the second replica because the lock held by\nPostgres was never released."


@pytest.mark.parametrize(
    ("gap", "sentences"),
    [
        (" ", ["Dr. Lee paid $3.50.", "I'm glad.", "It's Ann's turn!"]),
        (" ", ["It suits me.", "I like art.", "No.", "My flat is No. 5."]),
        (" ", ["I live in the U.S.", "I take vitamin D.", "My hero is J. K. Rowling."]),
        ("", ["我有一只猫。", "它叫“小白”！", "你呢？"]),
        (" ", ["See https://example.com/a.B?x=1.Y for more.", "Call `a.B()` next."]),
        ("\n", ["Run this:", "```python\nx = a.B()\n\nprint('Hi. There')\n```", "It works."]),
        ("\r\n", ["Bring:", "- tea", "- two cups", "1. Boil water", "2. Pour"]),
        ("\n", ["我对核桃过敏", "i live in ghent", "i keep bees"]),
        (" ", [WRAPPED, "We retried."]),
        ("\n", [LINK, "Done."]),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(gap, sentences):
    text = gap.join(sentences)
    assert [span.of(text) for span in split_sentences(text)] == sentences


@pytest.mark.parametrize(("unit", "gap"), [("word", " "), ("字", ""), ("没有句号，", "")])
def test_text_with_no_full_stop_is_cut_between_its_words(unit, gap):
    text = gap.join([unit] * 1500)
    pieces = [span.of(text) for span in split_sentences(text)]
    assert gap.join(pieces) == text
    assert all(len(piece) <= MAX_SENTENCE_CHARS and piece.endswith(unit) for piece in pieces)
