"""A statement that asks to be remembered as a fact."""

from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from pydantic import JsonValue

from memories.knowledge.entities import Referent
from memories.models import Candidate, Revision
from memories.models.revision import with_question
from memories.resolution.compare import Claim
from memories.vocabulary import Cue, Origin

LEAD_IN_CHARS = 60


@dataclass(frozen=True, kw_only=True)
class Assertion:
    subject_id: int
    text: str
    said_at: datetime
    valid_from: datetime
    valid_until: datetime | None = None
    # The caller gave `valid_from`. One that was read off "last year" is too vague to put statements in order.
    dated: bool = False
    cue: Cue = Cue.NONE
    # Of a correction: the words just before it, which admit the mistake.
    lead_in: str = ""
    # Its words with those around them, where it may be read a second time.
    context: str = ""
    question: str = ""
    value: str = ""
    side_values: dict[str, str] = field(default_factory=dict)
    value_holds: bool = True
    topic: str = ""
    about: str = ""
    # None where it is about the speaker.
    referent: Referent | None = None
    tentative: bool = False
    type: str = ""
    key: str = ""
    speaker: str = ""
    scope: dict[str, str] = field(default_factory=dict)
    metadata: dict[str, JsonValue] = field(default_factory=dict)
    observation_id: UUID | None = None
    session: str = ""
    position: int = 0
    utc_offset: int = 0
    by_operator: bool = False
    # Drawn from other memories: it may confirm or dispute what was said at first hand, but never replace it.
    derived: bool = False
    # A list of quotations claims nothing of its own, so only its exact words can match.
    quoted: bool = False

    @classmethod
    def of(cls, candidate: Candidate) -> "Assertion":
        observation = candidate.observation
        assert observation is not None, "a derived candidate's assertion is built from its sources"
        part = observation.part(candidate.part)
        cue, lead_in = Cue(candidate.cue), part.text[max(0, candidate.start - LEAD_IN_CHARS) : candidate.start]
        return cls(
            subject_id=candidate.subject_id,
            text=candidate.text,
            said_at=observation.observed_at,
            valid_from=candidate.valid_from or observation.observed_at,
            valid_until=candidate.valid_until,
            dated=part.valid_from is not None,
            cue=cue,
            lead_in=lead_in if cue is Cue.CORRECTION else "",
            context=part.text[candidate.context_start : candidate.context_end].strip(),
            question=candidate.question,
            value=candidate.value,
            side_values=candidate.side_values,
            value_holds=candidate.value_holds,
            topic=candidate.topic,
            about=candidate.about,
            tentative=candidate.tentative,
            type=candidate.type,
            key=candidate.key,
            speaker=candidate.speaker,
            scope=observation.scope_of_facts,
            metadata=observation.metadata,
            observation_id=observation.pk,
            session=observation.session,
            position=candidate.position,
            utc_offset=observation.utc_offset,
            by_operator=observation.origin == Origin.OPERATOR,
        )

    @property
    def claim(self) -> Claim:
        text = with_question(self.question, self.text)
        return Claim(text, self.value, self.cue, self.lead_in, self.topic, self.about, self.tentative)

    def draft(self) -> Revision:
        """An unsaved revision that belongs to no family yet."""
        return Revision(
            number=0,
            text=self.text,
            question=self.question,
            value=self.value,
            side_values=self.side_values,
            value_holds=self.value_holds,
            topic=self.topic,
            about=self.about,
            valid_from=self.valid_from,
            valid_until=self.valid_until,
            stated_change=self.cue in (Cue.CHANGE, Cue.ENDING, Cue.CORRECTION),
            said_at=self.said_at,
            position=self.position,
            utc_offset=self.utc_offset,
        )
