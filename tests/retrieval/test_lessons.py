"""A task finds the rules and lessons that bear on it, though it shares no word with them."""

import pytest

RULE = "Do not log card numbers or customer emails."
EVENTS = [
    "The nightly export finished in twelve minutes.",
    "A customer asked for dark mode.",
    "The staging certificate was renewed.",
    "Two flaky browser tests were quarantined.",
    "The office network was down for an hour.",
    "The search index was rebuilt.",
]


@pytest.fixture(params=[None, {"repository": "shop"}], ids=["no scope", "scope"])
def found(hub, request):
    scope = request.param
    hub.observe(scope=scope, event={"summary": "pydantic 2 broke the settings loader", "lesson": "pin pydantic<2"})
    for text in (RULE, "Use tabs for indentation.", "Never force-push to main."):
        hub.observe(scope=scope, text=text)
    for summary in EVENTS:
        hub.observe(scope=scope, event={"summary": summary})
    return lambda query: [memory["text"] for memory in hub.recall(query, scope=scope, limit=3)]


def test_a_task_finds_its_lesson_and_its_rule_and_a_question_does_not(found):
    assert any("lesson: pin pydantic<2" in text for text in found("bump all dependencies to latest"))
    assert RULE in found("print the payment payload for debugging")
    assert "certificate" in found("renew the staging certificate")[0]
    assert found("Which river flows through Vienna?") == []
