import pytest

from memories.text.speech import is_filler, is_question


@pytest.mark.parametrize(
    "text", ["okay, thank you", "Thank you so much!!", "hahaha 👍", "Okkk", "嗯，多谢！", "嗯嗯知道了", "..."]
)
def test_thanks_and_assent_are_filler(text):
    assert is_filler(text)


@pytest.mark.parametrize(
    "text", ["ok I keep bees", "No nuts", "52", "好的，我对核桃过敏", "推荐一个", "Noah", "Привет, Аня"]
)
def test_anything_more_is_not_filler(text):
    assert not is_filler(text)


@pytest.mark.parametrize(
    "sentence",
    [
        "I'm allergic?",
        "what should i cook",
        "Do you like tea",
        "how many cats do I have",
        "你喜欢猫吗",
        "猫掉毛怎么办",
        "真的？！",
    ],
)
def test_a_question_is_known_with_or_without_its_mark(sentence):
    assert is_question(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "What I like is tea.",
        "When I travel I take the train",
        "Do it now",
        "Will is my son",
        "我什么都吃",
        "我不怎么喝酒",
    ],
)
def test_a_statement_with_a_question_word_is_no_question(sentence):
    assert not is_question(sentence)
