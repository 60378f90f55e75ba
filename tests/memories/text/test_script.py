import pytest

from memories.text.script import Language, language_of


@pytest.mark.parametrize(
    ("text", "language"),
    [("我用 Visual Studio Code 写代码", Language.ZH), ("What does 猫 mean here?", Language.EN), ("42", Language.EN)],
)
def test_borrowed_words_do_not_change_the_language(text, language):
    assert language_of(text) is language
