"""The turns of a chat that came before a message, which the extractor reads it with."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from uuid import UUID

from django.db.models import Q

from memories.extraction.findings import Reason, Turn
from memories.ingest.chats import chat_of
from memories.models import Candidate, Evidence, Observation
from memories.models.evidence import OF_ABRIDGED_EPISODE
from memories.parts import Part
from memories.vocabulary import Form, Kind, Role

EARLIER_TURNS = 12
# Of an earlier turn, only its two ends are read.
END_CHARS = 800


@dataclass(frozen=True)
class EarlierMessage:
    observation_id: UUID
    number: int
    part: Part


def earlier_than(observation: Observation) -> Q:
    moment = observation.observed_at
    return Q(observed_at__lt=moment) | Q(observed_at=moment, received_at__lt=observation.received_at)


def messages_before(observation: Observation, number: int) -> list[EarlierMessage]:
    """The last messages of people and of the assistant before this part, the latest first."""
    return list(islice(_backwards(observation, number), EARLIER_TURNS)) if observation.form == Form.MESSAGES else []


def context_turns(earlier: list[EarlierMessage]) -> list[Turn]:
    """Oldest first. A forgotten message is blank, so that it reaches no LLM and lends no words to a fact."""
    observations = {one.observation_id for one in earlier}
    played = Candidate.objects.filter(observation__in=observations, reason=Reason.ROLE_PLAY)
    in_role_play = set(played.values_list("observation_id", "part"))
    put_away = (
        Q(revision__family__forgotten_at__isnull=False) | Q(revision__family__silenced=True) | OF_ABRIDGED_EPISODE
    )
    quotes = Evidence.objects.filter(put_away, observation__in=observations, revision__family__kind=Kind.EPISODIC)
    forgotten = set(quotes.values_list("observation_id", "part"))
    return [
        Turn(
            "" if (one.observation_id, one.number) in forgotten else _ends_of(one.part.text),
            one.part.role,
            one.part.speaker,
            is_context=True,
            in_role_play=(one.observation_id, one.number) in in_role_play,
        )
        for one in reversed(earlier)
    ]


def _backwards(observation: Observation, number: int) -> Iterator[EarlierMessage]:
    yield from _messages_of(observation, number)
    earlier = chat_of(observation).filter(earlier_than(observation)).order_by("-observed_at", "-received_at")
    for other in earlier.only("content")[:EARLIER_TURNS]:
        yield from _messages_of(other, len(other.content))


def _messages_of(observation: Observation, before: int) -> Iterator[EarlierMessage]:
    for number in reversed(range(before)):
        if (part := observation.part(number)).role in (Role.USER, Role.ASSISTANT):
            yield EarlierMessage(observation.pk, number, part)


def _ends_of(text: str) -> str:
    return text if len(text) <= 2 * END_CHARS else f"{text[:END_CHARS]}\n{text[-END_CHARS:]}"
