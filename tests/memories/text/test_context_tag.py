import pytest

from memories.text.removal.context_tag import CONTEXT_TAG, without_context_blocks

OPENING = f"<{CONTEXT_TAG}>\nFacts:\n- I play the oboe"
BLOCK = f"{OPENING}\n</{CONTEXT_TAG}>"


@pytest.mark.parametrize("text", [f"{BLOCK}\nI keep bees", f"{BLOCK}I keep{BLOCK} bees", f"{OPENING}\n\nI keep bees"])
def test_blocks_go_and_the_text_around_them_stays(text):
    assert without_context_blocks(text) == "I keep bees"


@pytest.mark.parametrize("text", [" I keep bees\n", f"What does <{CONTEXT_TAG}> mean? I keep bees"])
def test_a_text_with_no_block_is_untouched(text):
    assert without_context_blocks(text) == text
