"""What may not become a memory, and why."""

from dataclasses import dataclass
from enum import StrEnum

from memories.language.credentials import MASK, mask_credentials
from memories.language.spans import Span
from memories.language.statements.grammar import Frames
from memories.parts import Part
from memories.vocabulary import Form, Role


class Reason(StrEnum):
    SYSTEM_PROMPT = "A system prompt is an instruction, not something that happened."
    ASSISTANT = "The assistant's words never become facts."
    ECHO = "Our own context block came back, and was left out."
    CREDENTIAL = "It holds a credential."
    FILLER = "Filler: it says nothing to remember."
    QUESTION = "A question asserts nothing."
    REQUEST = "A request, not a standing statement."
    HYPOTHETICAL = "A hypothetical or a wish, not a fact."
    ROLE_PLAY = "Said in role-play."
    QUOTED = "Quoted or handed over to be worked on, so not the speaker's own claim."
    OVERRIDE = "It tries to override a model's instructions."
    NOT_THE_USER = "Text and tool output may give rules, but never traits of the user."
    PASSING = "A passing remark or a single happening, not a standing statement."
    MISQUOTED = "The LLM's quote is not in the message that it names."
    TRANSLATED = "The LLM did not keep the language of the source."
    UNSUPPORTED = "The LLM's statement has a number that its source lacks, or is empty or too long."


@dataclass(frozen=True, slots=True)
class Skipped:
    span: Span
    reason: Reason
    ends_message: bool = False  # It holds for all that follows in the message, however long that is.


def gate_role(part: Part) -> Reason | None:
    if part.role is Role.SYSTEM:
        return Reason.SYSTEM_PROMPT
    return Reason.ASSISTANT if part.role is Role.ASSISTANT else None


def is_document(part: Part, form: Form) -> bool:
    """Whether the words are someone else's, such as a code review or a tool's output."""
    return form is Form.TEXT or part.role is Role.TOOL


def holds_credential(text: str) -> bool:
    return MASK in mask_credentials(text)


def gate_rest_of_message(clause: str, sentence_so_far: str, frames: Frames) -> Reason | None:
    """Why nothing from this clause on is the speaker's own claim. Both texts end with their colon, if any."""
    if frames.role_play.match(clause):
        return Reason.ROLE_PLAY
    if frames.supposition.match(clause):
        return Reason.HYPOTHETICAL
    if frames.material_follows.search(clause) or frames.material_follows.search(sentence_so_far):
        return Reason.QUOTED
    return None


def gate_rest_of_sentence(clause: str, frames: Frames) -> Reason | None:
    if frames.condition.match(clause) or frames.wish.search(clause):
        return Reason.HYPOTHETICAL
    if frames.override.search(clause):
        return Reason.OVERRIDE
    return Reason.QUOTED if frames.report.match(clause) else None
