from dataclasses import replace

import pytest

from memories.extraction.findings import Command, Reason, Skipped, Statement, Turn
from memories.extraction.gate import gate
from memories.text.credentials.mask import MASK
from memories.text.spans import Span
from memories.vocabulary import ChatCommand, FactType, Role

TEXT = "I keep bees."
WHOLE = Span(0, len(TEXT))
FACT = Statement(turn=0, span=WHOLE, text=TEXT, type=FactType.PROFILE)
COMMANDS = [Command(0, WHOLE, action) for action in ChatCommand]


@pytest.mark.parametrize("found", [FACT, *COMMANDS, Skipped(0, WHOLE, Reason.QUESTION)])
def test_what_a_user_says_passes(found):
    assert gate([found], [Turn(TEXT, Role.USER)]) == [found]


@pytest.mark.parametrize("found", [FACT, replace(FACT, type=FactType.RULE), *COMMANDS])
@pytest.mark.parametrize(
    ("role", "reason"),
    [(Role.SYSTEM, Reason.SYSTEM_PROMPT), (Role.ASSISTANT, Reason.ASSISTANT), (Role.TOOL, Reason.TOOL)],
)
def test_no_other_role_states_a_fact_or_gives_a_command(found, role, reason):
    assert gate([found], [Turn(TEXT, role)]) == [Skipped(0, WHOLE, reason)]


@pytest.mark.parametrize("found", [*(replace(FACT, type=type) for type in FactType), *COMMANDS])
def test_a_document_gives_rules_and_procedures_only(found):
    passes = getattr(found, "type", None) in ("rule", "procedure")
    assert gate([found], [Turn(TEXT, None)]) == [found if passes else Skipped(0, WHOLE, Reason.NOT_THE_USER)]


@pytest.mark.parametrize("role", [Role.USER, Role.ASSISTANT])
def test_a_turn_that_was_read_before_gives_nothing_again(role):
    assert gate([FACT], [Turn(TEXT, role, is_context=True)]) == []


@pytest.mark.parametrize(
    ("source", "text"), [(f"My PIN is {MASK}", "I have a PIN."), (TEXT, "My password is hive4821.")]
)
def test_a_credential_in_the_quote_or_in_the_text_stops_a_fact(source, text):
    span = Span(0, len(source))
    found = gate([replace(FACT, span=span, text=text)], [Turn(source, Role.USER)])
    assert found == [Skipped(0, span, Reason.CREDENTIAL)]


@pytest.mark.parametrize(
    ("sender", "label", "result"),
    [
        ("", "Ilse", replace(FACT, speaker="Ilse")),
        ("Ilse", "ilse", FACT),
        ("Bo", "Ilse", Skipped(0, WHOLE, Reason.QUOTED)),
    ],
)
def test_a_named_speaker_cannot_speak_under_another_name(sender, label, result):
    assert gate([replace(FACT, speaker=label)], [Turn(TEXT, Role.USER, sender)]) == [result]


def test_findings_come_in_the_order_of_the_text():
    turns = [Turn(TEXT, Role.USER), Turn(TEXT, Role.ASSISTANT), Turn(TEXT, Role.USER)]
    found = gate([replace(FACT, turn=2), replace(FACT, span=Span(7, 11)), FACT], turns)
    assert [(one.turn, one.span.start) for one in found] == [(0, 0), (0, 7), (1, 0), (2, 0)]
