import pytest

from memories.text.sentiment import sentiment


@pytest.mark.parametrize(
    ("sign", "texts"),
    [
        (1, ["I loved it", "I like tea", "not bad", "No, I'm happy", "我特别喜欢猫", "还不错", "我不讨厌他"]),
        (-1, ["I'm worried", "I don’t like tea", "never happy", "我不太喜欢猫", "今天很不开心", "最近压力好大"]),
        (0, ["It looks like rain", "The train leaves at six", "我住在青岛", ""]),
    ],
)
def test_the_sign_follows_the_feeling_and_its_negation(sign, texts):
    assert {text: (sentiment(text) > 0) - (sentiment(text) < 0) for text in texts} == dict.fromkeys(texts, sign)


def test_emphasis_and_repetition_strengthen_a_feeling_up_to_one():
    assert sentiment("happy") < sentiment("very happy") < sentiment("happy " * 500) <= 1
