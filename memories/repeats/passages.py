"""Reading a subject's stored text: observation parts or, after retention has emptied those, episode quotes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile, takewhile

from django.db.models import Q, QuerySet

from memories.models import Evidence, Observation
from memories.repeats.cuts import Cut
from memories.text.spans import Span
from memories.vocabulary import Form, Kind, Role

# An application may send each message of a chat as an observation of its own.
OBSERVATIONS_TO_A_REPLY = 3


@dataclass(frozen=True)
class StoredPassage:
    place: Cut
    text: str
    speaker: str
    role: str | None
    scope: dict[str, str]

    def cut(self, span: Span) -> Cut:
        """The cut for a span whose offsets are relative to this passage."""
        return self.place._replace(start=self.place.start + span.start, end=self.place.start + span.end)


def passages_holding(observations: QuerySet[Observation], clues: Collection[str]) -> Iterator[StoredPassage]:
    """The passages that contain one of these words, and possibly others of the same observations."""
    in_content, in_quote = Q(pk=None), Q(pk=None)
    for clue in clues:
        in_content, in_quote = in_content | Q(content__icontains=clue), in_quote | Q(quote__icontains=clue)
    for observation in observations.filter(in_content).iterator(20):
        yield from passages_of(observation)
    yield from _quoted(Evidence.objects.filter(in_quote, observation__in=observations.exclude(purged_at=None)))


def replies_to(said: Evidence) -> Iterator[StoredPassage]:
    """What the assistant answered, before a user spoke again."""
    source = said.observation
    if source.form != Form.MESSAGES:
        return
    following: Iterator[StoredPassage] = (passage for passage in passages_of(source) if passage.place.part > said.part)
    # An erased speaker's observation has lost its session.
    if session := source.session or (said.episode and said.episode.session):
        chat = Observation.objects.filter(subject=source.subject_id, session=session, form=Form.MESSAGES)
        later = chat.filter(observed_at__gte=source.observed_at).exclude(
            observed_at=source.observed_at, received_at__lte=source.received_at
        )
        observations = later.order_by("observed_at", "received_at")[:OBSERVATIONS_TO_A_REPLY]
        following = chain(following, chain.from_iterable(map(passages_of, observations)))
    answer = takewhile(lambda p: p.role != Role.USER, dropwhile(lambda p: p.role == Role.USER, following))
    yield from (passage for passage in answer if passage.role == Role.ASSISTANT)


def passages_of(observation: Observation) -> Iterator[StoredPassage]:
    if observation.purged_at:
        yield from _quoted(observation.evidence.order_by("part", "start"))
    for number, part in enumerate(observation.parts):
        yield StoredPassage(
            Cut(observation.pk, number, 0, len(part.text)), part.text, part.speaker, part.role, observation.scope
        )


def _quoted(evidence: QuerySet[Evidence]) -> Iterator[StoredPassage]:
    for row in evidence.filter(revision__family__kind=Kind.EPISODIC).select_related("revision__family").iterator():
        episode, place = row.revision.family, Cut(row.observation_id, row.part, row.start, row.end)
        yield StoredPassage(place, row.quote, episode.speaker, episode.role, episode.scope)
