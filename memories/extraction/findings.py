"""The seam between the write path and whatever reads messages: what goes in, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

from memories.text.spans import Span
from memories.vocabulary import About, ChatCommand, Cue, FactType, Role


class Reason(StrEnum):
    """Why something did not become a memory."""

    SYSTEM_PROMPT = "A system prompt is an instruction, not something that happened."
    ASSISTANT = "The assistant's words never become facts."
    TOOL = "A tool's output is kept as episodes, and never becomes a fact or a rule."
    ECHO = "Our own context block came back, and was left out."
    CREDENTIAL = "It holds a credential."
    FILLER = "Filler: it says nothing to remember."
    QUESTION = "A question asserts nothing."
    ROLE_PLAY = "Said in role-play."
    QUOTED = "Quoted or handed over to be worked on, so not the speaker's own claim."
    NOT_THE_USER = "A text may give rules, but never traits of the user."
    NOT_LASTING = "A request, a passing remark or a single happening, not a standing statement."
    EXCLUDED = "Words on a topic that the project never keeps were deleted."
    MISQUOTED = "The LLM's quote is not in the message that it names."
    TRANSLATED = "The LLM did not keep the language of the source."
    UNSUPPORTED = "The LLM's statement has a number that its source lacks, or is empty or too long."
    DECLINED = "The LLM's provider declined to read it, so the local model did."
    MALFORMED = "An item of the LLM's reply was malformed, so the local model stood in."


@dataclass(frozen=True, slots=True)
class Turn:
    """One message, or one document, which has no role."""

    text: str
    role: Role | None
    speaker: str = ""
    # Where `text` continues a long message: the start of that message.
    head: str = ""
    # It was read before, and is given only for the sake of those after it.
    is_context: bool = False
    # For such a turn: it was said in role-play.
    in_role_play: bool = False
    # Where `text` was cut short: what follows it.
    tail: str = ""

    @property
    def may_state_facts(self) -> bool:
        return not self.is_context and self.role in (Role.USER, None) and bool(self.text.strip())


@dataclass(frozen=True, slots=True, kw_only=True)
class Statement:
    """Words that state something lasting. `span` is the exact quote, and `text` is what is remembered."""

    turn: int
    span: Span
    text: str
    type: FactType
    topic: str = ""
    about: About = About.SELF
    cue: Cue = Cue.NONE
    # The words of `text` that answer the topic.
    value: str = ""
    # By topic, other words of `text` that say something of the same person: the employer beside a job.
    side_values: Mapping[str, str] = field(default_factory=dict, hash=False)
    # False where they say that the value is over, or lies ahead.
    value_holds: bool = True
    # The words of `text` that say whom it is about.
    mention: str = ""
    # The question to which it is a short answer.
    question: str = ""
    # Where one message holds a group chat: the name in front of its line.
    speaker: str = ""
    # Too doubtful to be a fact by itself. It counts only where it repeats or changes a known one.
    tentative: bool = False
    # The span with the words around it that belong to no other statement, if they are few and the speaker's own.
    context: Span | None = None


@dataclass(frozen=True, slots=True)
class Command:
    """The speaker tells the memory what to do. With no `target`, it is about this message or the one before."""

    turn: int
    span: Span
    action: ChatCommand
    target: str = ""
    topic: str = ""


@dataclass(frozen=True, slots=True)
class Skipped:
    turn: int
    span: Span
    reason: Reason


Finding = Statement | Command | Skipped


class FactExtractor(Protocol):
    def extract(self, turns: Sequence[Turn]) -> list[Finding]:
        """What the turns that may state facts say, each read with those before it."""
