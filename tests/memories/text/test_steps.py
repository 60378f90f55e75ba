import pytest

from memories.text.steps import numbered_lists


def read(text):
    return [(one.title.of(text), [step.of(text) for step in one.steps]) for one in numbered_lists(text)]


@pytest.mark.parametrize(
    ("text", "title", "steps"),
    [
        ("Hi. To fire the kiln:\n1. Load\n2. Seal\n3. Heat\nThanks!", "To fire the kiln:", ["Load", "Seal", "Heat"]),
        ("# Kiln\n\nDo this.\n\n1) Load\n\n2) Seal\n\n3) Heat", "# Kiln\n\nDo this.", ["Load", "Seal", "Heat"]),
        ("Firing\nSteps:\nStep 1: Load\nStep 2: Seal\nStep 3: Heat", "Firing\nSteps:", ["Load", "Seal", "Heat"]),
        ("To fire: 1. Load. 2. Seal. 3. Heat to 1.5 kW. Then rest.", "To fire:", ["Load.", "Seal.", "Heat to 1.5 kW."]),
        ("烧窑流程：\n1、装窑\n2、封门\n3、点火", "烧窑流程：", ["装窑", "封门", "点火"]),
        ("烧窑：第一步装窑。第二步封门。第三步点火。", "烧窑：", ["装窑。", "封门。", "点火。"]),
        ("1. Load\n  1. a\n  2. b\n  3. c\n2. Seal\n3. Run\n```\nfire\n```\nBye", "", None),
    ],
)
def test_a_list_is_read_with_what_introduces_it(text, title, steps):
    assert read(text) == [(title, steps or ["Load\n  1. a\n  2. b\n  3. c", "Seal", "Run\n```\nfire\n```"])]


@pytest.mark.parametrize(
    "text", ["1. Tea\n2. Coffee", "Versions 1.2, 2.3 and 3.4", "At 1:30, 2:45 and 3:15", "2. b\n3. c\n4. d", ""]
)
def test_other_numbers_are_no_list(text):
    assert read(text) == []


def test_two_lists_stay_apart():
    assert [title for title, _ in read("Open:\n1. a\n2. b\n3. c\nClose:\n1. d\n2. e\n3. f")] == ["Open:", "Close:"]
