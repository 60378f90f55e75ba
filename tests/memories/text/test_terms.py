import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.text.terms import MAX_TERM_CHARS, keywords, terms

LIBRARY = "我每周三去青石图书馆还书，卡号K204"


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("图书馆", LIBRARY),
        ("K204", LIBRARY),
        ("Ｋ２０４", LIBRARY),
        ("猫", "我养了一只布偶猫"),
        ("K204", "Card K-204"),
        ("buy bicycle", "I bought two bicycles"),
        ("child swimming", "The children swam"),
        ("cafe", "Café Noir"),
        ("Ines", "Ines’s plane"),
        ("user id", "user_id"),
        ("Москва", "МОСКВА"),
    ],
)
def test_a_query_shares_all_its_terms_with_a_text_that_holds_it(query, text):
    assert terms(query)
    assert set(terms(query)) <= set(terms(text))


@pytest.mark.parametrize("text", ["What is it that I didn't do?", "我的是吗", "", "?!"])
def test_function_words_are_no_terms(text):
    assert terms(text) == []


def test_repeats_are_kept_and_a_decimal_is_not_a_whole_number():
    assert terms("tea, more tea") == ["tea", "tea"]
    assert "35" not in terms("3.5")


def test_keywords_are_readable_and_put_repeats_and_names_first():
    text = "I tried pottery with Ines, and pottery is wonderfully relaxing"
    assert keywords(text, limit=2) == ["pottery", "ines"]
    assert keywords("我的布偶猫很可爱") == ["布偶猫", "可爱"]


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_terms_are_short_and_do_not_reach_across_a_line(one, other):
    found = terms(f"{one}\n{other}")
    assert found == terms(one) + terms(other)
    assert all(0 < len(term) <= MAX_TERM_CHARS and "\0" not in term and term.split() == [term] for term in found)


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(min_codepoint=0x20, max_codepoint=0x7E), max_size=200))
def test_case_and_width_do_not_change_terms(text):
    wide = "".join(character if character == " " else chr(ord(character) + 0xFEE0) for character in text)
    assert terms(text.upper()) == terms(wide) == terms(text)


def test_an_endless_word_is_cut():
    assert [len(term) for term in terms("7" * 500)] == [MAX_TERM_CHARS]
