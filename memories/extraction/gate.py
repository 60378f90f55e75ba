"""The checks that hold whichever extractor ran: whose words may state facts, and what a fact may not hold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memories.extraction.findings import Command, Finding, Reason, Skipped, Statement, Turn
from memories.text.credentials.mask import MASK, mask_credentials
from memories.text.spans import Span
from memories.vocabulary import FactType, Role

BARRED_ROLES = {Role.SYSTEM: Reason.SYSTEM_PROMPT, Role.ASSISTANT: Reason.ASSISTANT, Role.TOOL: Reason.TOOL}
DOCUMENT_TYPES = (FactType.RULE, FactType.PROCEDURE)


def gate(findings: Sequence[Finding], turns: Sequence[Turn]) -> list[Finding]:
    """The findings with each refusal in place of what it refuses, in the order of the text."""
    checked = [_checked(found, turns[found.turn]) for found in findings if turns[found.turn].may_state_facts]
    return sorted([*checked, *_barred(turns)], key=lambda found: (found.turn, found.span))


def _checked(found: Finding, turn: Turn) -> Finding:
    if isinstance(found, Skipped):
        return found
    if turn.role is None and (isinstance(found, Command) or found.type not in DOCUMENT_TYPES):
        return Skipped(found.turn, found.span, Reason.NOT_THE_USER)
    if isinstance(found, Statement) and _holds_credential(found, turn):
        return Skipped(found.turn, found.span, Reason.CREDENTIAL)
    if isinstance(found, Statement) and found.speaker and turn.speaker:
        # A named speaker cannot speak for another by typing that person's name in front of a line.
        is_own = found.speaker.casefold() == turn.speaker.casefold()
        return replace(found, speaker="") if is_own else Skipped(found.turn, found.span, Reason.QUOTED)
    return found


def _holds_credential(found: Statement, turn: Turn) -> bool:
    """A procedure is worth having though a password in one step is masked."""
    masked = mask_credentials(found.text)
    return masked != found.text if found.type is FactType.PROCEDURE else MASK in found.span.of(turn.text) + masked


def _barred(turns: Sequence[Turn]) -> Iterator[Skipped]:
    for number, turn in enumerate(turns):
        if turn.role in BARRED_ROLES and turn.text.strip() and not turn.is_context:
            yield Skipped(number, Span(0, len(turn.text)).stripped(turn.text), BARRED_ROLES[turn.role])
