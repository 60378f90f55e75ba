"""The text functions against input made to make a pattern backtrack."""

import time
from datetime import UTC, datetime
from functools import partial

import pytest

from memories.episodes.segment import segment
from memories.text.credentials.mask import mask_credentials
from memories.text.removal.context_tag import CONTEXT_TAG, without_context_blocks
from memories.text.removal.encoded import without_encoded_data
from memories.text.removal.reasoning import without_reasoning
from memories.text.sentiment import sentiment
from memories.text.terms import terms
from memories.text.times.phrases import find_times

pytestmark = pytest.mark.benchmark

FUNCTIONS = {
    "masking": mask_credentials,
    "encoded data": without_encoded_data,
    "reasoning": without_reasoning,
    "block removal": without_context_blocks,
    "segmentation": segment,
    "terms": terms,
    "sentiment": sentiment,
    "time phrases": partial(find_times, reference=datetime(2025, 1, 1, tzinfo=UTC)),
}
UNITS = [
    *(
        "I went out yesterday. ",
        "我。",
        "三天前",
        "a",
        "4",
        "a.",
        "'a' ",
        "\n",
        " ",
        "`",
        "http://",
        "://a:",
        "sk-",
        "eyJ",
    ),
    *("password ", "password for a ", "密码是", "bearer ", "-----BEGIN PRIVATE KEY-----", f"<{CONTEXT_TAG}>\n"),
    *(
        "curl ",
        "mysql -p",
        "KEY=",
        "login a ",
        "senha ",
        "パスワード",
        "http://a:b@c ",
        " <think>",
        "```a",
        "A" * 70 + "\n",
    ),
]


def seconds(function, length):
    start = time.process_time()
    for unit in UNITS:
        function(unit * (length // len(unit)))
    return time.process_time() - start


@pytest.mark.parametrize("name", FUNCTIONS)
def test_ten_times_the_text_costs_at_most_twenty_times_as_much(name):
    FUNCTIONS[name]("Whatever is loaded once is loaded now.")
    short, long = seconds(FUNCTIONS[name], 10_000), seconds(FUNCTIONS[name], 100_000)
    print(f"\n{name}: 10 times the text takes {long / short:.1f} times as long")
    assert long <= 20 * short
