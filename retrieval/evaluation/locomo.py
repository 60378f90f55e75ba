"""The file in which LoCoMo (snap-research/locomo) is published."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel, JsonValue, RootModel

from memories.errors import Invalid
from memories.inputs import parse
from retrieval.evaluation.conversations import LabelledConversation, conversation_of

# These questions have no answer in the conversation.
ADVERSARIAL = 5
ASKED_AFTER = timedelta(days=1)

_SESSION = re.compile(r"session_\d+")
# The labels include "D8:6; D9:17", "D:11:26" and "D30:05".
_TURN_ID = re.compile(r"D:?0*(\d+):0*(\d+)")


class _Turn(BaseModel):
    speaker: str
    dia_id: str
    text: str
    blip_caption: str | None = None


class _Question(BaseModel):
    question: str
    evidence: list[str] = []
    category: int


class _Sample(BaseModel):
    sample_id: str
    conversation: dict[str, JsonValue]
    qa: list[_Question]


def is_locomo(data: dict[str, object]) -> bool:
    return "conversation" in data and "qa" in data


def locomo_conversation(data: object) -> LabelledConversation:
    """A question is skipped if it is adversarial, or if none of its evidence is a turn of the conversation."""
    sample = parse(_Sample, data)
    listed = {name: turns for name, turns in sample.conversation.items() if _SESSION.fullmatch(name) and turns}
    sessions = parse(RootModel[dict[str, list[_Turn]]], listed).root
    if not sessions:
        raise Invalid("conversation", "it holds no session")
    moments = {name: _moment(sample, name) for name in sessions}
    ids = {turn.dia_id for turns in sessions.values() for turn in turns}

    now, questions = max(moments.values()) + ASKED_AFTER, []
    for asked in sample.qa:
        cited = (f"D{session}:{turn}" for session, turn in _TURN_ID.findall(" ".join(asked.evidence)))
        if (gold := [turn_id for turn_id in cited if turn_id in ids]) and asked.category != ADVERSARIAL:
            questions.append({"query": asked.question, "now": now, "gold": gold, "category": asked.category})
    observations = [
        {"session": name, "observed_at": moments[name].isoformat(), "messages": list(map(_message, sessions[name]))}
        for name in sorted(sessions, key=moments.__getitem__)
    ]
    conversation = conversation_of({"subject": sample.sample_id, "sessions": observations, "questions": questions})
    return replace(conversation, skipped=len(sample.qa) - len(questions))


def _moment(sample: _Sample, session: str) -> datetime:
    field = f"{session}_date_time"
    try:
        return datetime.strptime(str(sample.conversation.get(field)), "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
    except ValueError:
        raise Invalid(f"conversation.{field}", "must read like '1:56 pm on 8 May, 2023'") from None


def _message(turn: _Turn) -> dict[str, str]:
    photo = f" [photo: {turn.blip_caption}]" if turn.blip_caption else ""
    return {"id": turn.dia_id, "role": "user", "name": turn.speaker, "content": turn.text + photo}
