from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from pydantic import JsonValue

from memories.language.cues import admits_error, cue_of, without_preamble
from memories.models import Candidate, Revision
from memories.vocabulary import Cue, Origin

LEAD_IN_CHARS = 60


@dataclass(frozen=True, kw_only=True)
class Assertion:
    """A statement that asks to be remembered as a fact."""

    subject_id: int
    statement: str
    said_at: datetime
    valid_from: datetime
    valid_until: datetime | None = None
    # The caller gave `valid_from`. One that was read off "last year" is too vague to put statements in order.
    dated: bool = False
    cue: Cue = Cue.NONE
    # The source says outright that something was wrong, in the statement or just before it.
    admits_error: bool = False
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
        cue = cue_of(candidate.text) if candidate.cue == Cue.NONE else Cue(candidate.cue)
        with_lead_in = part.text[max(0, candidate.start - LEAD_IN_CHARS) : candidate.end]
        return cls(
            subject_id=candidate.subject_id,
            statement=candidate.text,
            said_at=observation.observed_at,
            valid_from=candidate.valid_from or observation.observed_at,
            valid_until=candidate.valid_until,
            dated=part.valid_from is not None,
            cue=cue,
            admits_error=cue is Cue.CORRECTION and admits_error(with_lead_in),
            type=candidate.type,
            key=candidate.key,
            speaker=candidate.speaker,
            scope=observation.scope,
            metadata=observation.metadata,
            observation_id=observation.pk,
            session=observation.session,
            position=candidate.position,
            utc_offset=observation.utc_offset,
            by_operator=observation.origin == Origin.OPERATOR,
        )

    @property
    def text(self) -> str:
        """What is remembered."""
        return without_preamble(self.statement)

    def draft(self) -> Revision:
        """An unsaved revision that belongs to no family yet."""
        return Revision(
            number=0,
            text=self.text,
            valid_from=self.valid_from,
            valid_until=self.valid_until,
            stated_change=self.cue in (Cue.CHANGE, Cue.CORRECTION),
            said_at=self.said_at,
            position=self.position,
            utc_offset=self.utc_offset,
        )
