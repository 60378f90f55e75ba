"""The first job of an observation: what was said becomes recallable as episodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db.models import F
from django.utils import timezone

from memories.families import start_families
from memories.formation.entities import describe
from memories.formation.gate import Reason
from memories.formation.segment import segment
from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue, lane_for
from memories.language.spans import Span
from memories.language.speech import is_filler
from memories.language.tokens import count_tokens
from memories.models import Candidate, Evidence, Family, Lane, Observation, Revision, Subject
from memories.parts import Part
from memories.search import index
from memories.vocabulary import Decision, Form, Kind, Role

BATCH_SIZE = 64


@dataclass(frozen=True)
class Passage:
    """One topic of one part, with the reason where it is not kept."""

    number: int
    part: Part
    span: Span
    rejection: str = ""

    @property
    def text(self) -> str:
        return self.span.of(self.part.text)


def form_episodes(lease: Lease) -> None:
    observation = lease.observation
    # A place in the text, not a count: deleting a memory between two runs changes how the rest is segmented.
    resume_at = tuple(lease.job.args.get("resume_at", (0, 0)))
    batch: list[Passage] = []
    for passage in passages(observation, resume_at):
        if len(batch) == BATCH_SIZE:
            indexables = _prepare(batch)
            with lease.step(resume_at=[passage.number, passage.span.start]):
                _store(observation, batch, indexables)
            lease.take_turns()
            batch = []
        batch.append(passage)

    indexables = _prepare(batch)
    tokens = sum(count_tokens(part.text) for part in observation.parts)
    with lease.finish():
        _store(observation, batch, indexables)
        now = timezone.now()
        Subject.objects.filter(pk=observation.subject_id).update(
            history_tokens=F("history_tokens") + tokens, changed_at=now
        )
        observation.recallable_at = now
        if observation.form == Form.EVENT:
            lease.finish_observation()
        else:
            observation.save(update_fields=["recallable_at"])
            enqueue(JobName.FACTS, lane_for(observation, Lane.KNOWLEDGE), observation)


def passages(observation: Observation, resume_at: tuple[int, ...] = (0, 0)) -> Iterator[Passage]:
    first, offset = resume_at
    for number, part in enumerate(observation.parts[first:], first):
        start = offset if number == first else 0
        whole = Span(start, len(part.text)).stripped(part.text)
        if part.echoed and not start:
            yield Passage(number, part, Span(0, 0), Reason.ECHO)
        if whole.start >= whole.end:
            continue
        if part.role == Role.SYSTEM:
            yield Passage(number, part, whole, Reason.SYSTEM_PROMPT)
        elif observation.form == Form.EVENT:
            yield Passage(number, part, whole)
        elif is_filler(whole.of(part.text)):
            yield Passage(number, part, whole, Reason.FILLER)
        else:
            yield from (Passage(number, part, span.shifted(start)) for span in segment(part.text[start:]))


def _prepare(batch: Sequence[Passage]) -> list[index.Indexable]:
    return index.prepare([passage.text for passage in batch if not passage.rejection])


def _store(observation: Observation, batch: Sequence[Passage], indexables: Sequence[index.Indexable]) -> None:
    kept = {passage: _episode(observation, passage) for passage in batch if not passage.rejection}
    start_families(list(kept.values()), indexables)
    Evidence.objects.bulk_create(
        Evidence(
            subject_id=observation.subject_id,
            revision=revision,
            observation=observation,
            part=passage.number,
            start=passage.span.start,
            end=passage.span.end,
            quote=passage.text,
            message_id=passage.part.message_id,
            observed_at=observation.observed_at,
        )
        for passage, revision in kept.items()
    )
    Candidate.objects.bulk_create(
        Candidate(
            subject_id=observation.subject_id,
            observation=observation,
            part=passage.number,
            start=passage.span.start,
            end=passage.span.end,
            kind=Kind.EPISODIC,
            text=passage.text,
            speaker=passage.part.speaker,
            decision=Decision.REJECTED if passage.rejection else Decision.NEW,
            reason=passage.rejection or "Kept as an episode.",
            family=kept[passage].family if passage in kept else None,
        )
        for passage in batch
    )


def _episode(observation: Observation, passage: Passage) -> Revision:
    family = Family(
        subject_id=observation.subject_id,
        kind=Kind.EPISODIC,
        speaker=passage.part.speaker,
        role=passage.part.role or "",
        session=observation.session,
        scope=observation.scope,
        metadata=observation.metadata,
    )
    said_at = observation.observed_at
    revision = describe(
        Revision(
            family=family,
            text=passage.text,
            said_at=said_at,
            position=passage.number,
            utc_offset=observation.utc_offset,
        )
    )
    # An episode is dated by the past time that it names, else by when it was said.
    names_the_past = revision.meant_until is not None and revision.meant_until <= said_at
    revision.valid_from = revision.meant_from if names_the_past and revision.meant_from else said_at
    return revision
