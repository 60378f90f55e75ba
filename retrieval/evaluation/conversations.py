"""Labelled conversations: what was said, and which messages answer each question."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import ConfigDict, Field, JsonValue

from memories.errors import Invalid
from memories.ingest.schemas import ObservationInput
from memories.inputs import Identifier, Input, Moment, Query, parse


class Question(Input):
    # Labelled sets carry answers and notes, which scoring does not need.
    model_config = ConfigDict(extra="ignore")

    query: Query
    now: Moment | None = None
    gold: Annotated[list[Identifier], Field(min_length=1)]
    stale: list[Identifier] | None = None
    category: Identifier | int | None = None


class _ConversationRow(Input):
    model_config = ConfigDict(extra="ignore")

    subject: Identifier
    sessions: Annotated[list[dict[str, JsonValue]], Field(min_length=1)]
    questions: list[Question]


@dataclass(frozen=True)
class LabelledConversation:
    subject: str
    observations: list[ObservationInput]
    questions: list[Question]
    # Questions of the source that cannot be scored by retrieval.
    skipped: int = 0


def conversation_of(data: object) -> LabelledConversation:
    """Validate a conversation as the API would, and check that every label names one of its messages."""
    row = parse(_ConversationRow, data)
    observations = []
    for number, session in enumerate(row.sessions):
        try:
            observations.append(parse(ObservationInput, session | {"subject": row.subject}))
        except Invalid as error:
            raise Invalid(f"sessions.{number}.{error.field}".removesuffix(".body"), error.cause) from None

    ids: set[str] = set()
    for number, observation in enumerate(observations):
        for message_id in filter(None, (message.id for message in observation.messages or ())):
            if message_id in ids:
                raise Invalid(f"sessions.{number}.messages", f"the id {message_id!r} is used twice in this subject")
            ids.add(message_id)
    for number, question in enumerate(row.questions):
        for field, labels in (("gold", question.gold), ("stale", question.stale or [])):
            if unknown := set(labels) - ids:
                raise Invalid(f"questions.{number}.{field}", f"no message of this subject has the id {min(unknown)!r}")
    return LabelledConversation(row.subject, observations, row.questions)
