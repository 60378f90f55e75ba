import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.text.tokens import count_tokens


@pytest.mark.parametrize(
    ("text", "tokens"), [("", 0), ("I keep bees.", 4), ("strawberries", 3), ("花生过敏", 6), ("🐝", 3)]
)
def test_the_estimate_follows_the_script(text, tokens):
    assert count_tokens(text) == tokens


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_lines_cost_no_more_together_than_apart(one, other):
    assert count_tokens(f"{one}\n{other}") <= count_tokens(one) + 1 + count_tokens(other)
