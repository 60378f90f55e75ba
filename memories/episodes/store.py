"""The first job of an observation: store its text as episodes, so that it can be recalled."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from django.db.models import F, Func, IntegerField
from django.utils import timezone

from memories.episodes.segment import segment_from
from memories.extraction.findings import Reason
from memories.extraction.topics.screening import screen
from memories.history.describe import describe_episode
from memories.history.families import start_families
from memories.jobs.group import next_in_line, take_along
from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue_each, queue_for
from memories.models import Candidate, Evidence, Family, Observation, ObservationStatus, QueueName, Revision, Subject
from memories.parts import Part
from memories.search import index
from memories.text.spans import Span
from memories.text.speech import is_filler
from memories.text.tokens import count_tokens
from memories.vocabulary import Decision, Form, Kind, Role

# The job can yield its worker only between batches, so these bound the wait of other subjects.
BATCH_SIZE = 24
BATCH_TOKENS = 1000
# So many later observations of the subject may share a batch that has room left. Larger ones are not even read.
MOST_FOLLOWERS = 11
FOLLOWER_BYTES = 4000
# A longer event is cut into episodes as a text is.
MAX_EVENT_CHARS = 4000


@dataclass(frozen=True)
class Passage:
    """A span of one part, on one topic. `rejection` is the reason if it is not stored as an episode."""

    observation: Observation
    number: int
    part: Part
    span: Span
    rejection: str = ""

    @property
    def text(self) -> str:
        return self.span.of(self.part.text)

    @property
    def tokens(self) -> int:
        """The number of tokens to embed."""
        return 0 if self.rejection else count_tokens(self.text)


def form_episodes(lease: Lease) -> None:
    """Split the observation into passages, embed and store them in batches, then queue the facts job."""
    observation = lease.observation
    if "resume_at" not in lease.job.args:
        screen(lease)
    # A place in the text, not a count: deleting a memory between two runs changes how the rest is segmented.
    resume_at = tuple(lease.job.args.get("resume_at", (0, 0)))
    for batch, following in _batches(passages(observation, resume_at)):
        if following:
            indexables = _embed(batch)
            with lease.step(resume_at=[following.number, following.span.start]):
                _store(batch, indexables)
            lease.yield_to_others()
        else:
            followers = _followers(lease, batch)
            batch += [passage for own in followers.values() for passage in own]
            _finish(lease, [observation, *followers], batch, _embed(batch))


def _followers(lease: Lease, batch: Sequence[Passage]) -> dict[Observation, list[Passage]]:
    """Take along the next observations that fit whole into the batch. One that must be screened goes alone."""
    if (
        lease.policy.excluded_topics
        or "resume_at" in lease.job.args
        or not (jobs := next_in_line(lease, MOST_FOLLOWERS))
    ):
        return {}
    stored = Observation.objects.alias(size=Func("content", function="pg_column_size", output_field=IntegerField()))
    small = stored.filter(subject=lease.subject, size__lte=FOLLOWER_BYTES).in_bulk(jobs.values())
    count, tokens = len(batch), sum(passage.tokens for passage in batch)
    fitting = {}
    for job, pk in jobs.items():
        if pk not in small or (tokens := tokens + _tokens_in(small[pk])) > BATCH_TOKENS:
            break
        own = list(passages(small[pk]))
        if (count := count + len(own)) > BATCH_SIZE:
            break
        fitting[job] = own
    take_along(lease, list(fitting))
    return {small[jobs[job]]: fitting[job] for job in lease.followers}


def _tokens_in(observation: Observation) -> int:
    return sum(count_tokens(part.text) for part in observation.parts)


def passages(observation: Observation, resume_at: tuple[int, ...] = (0, 0)) -> Iterator[Passage]:
    first, offset = resume_at
    for number, part in enumerate(observation.parts[first:], first):
        start = offset if number == first else 0
        whole = Span(start, len(part.text)).stripped(part.text)
        if part.echoed and not start:
            yield Passage(observation, number, part, Span(0, 0), Reason.ECHO)
        if whole.start >= whole.end:
            continue
        if part.role == Role.SYSTEM:
            yield Passage(observation, number, part, whole, Reason.SYSTEM_PROMPT)
        elif observation.form == Form.EVENT and len(part.text) <= MAX_EVENT_CHARS:
            yield Passage(observation, number, part, whole)
        elif not start and is_filler(whole.of(part.text)):
            yield Passage(observation, number, part, whole, Reason.FILLER)
        else:
            yield from (Passage(observation, number, part, span) for span in segment_from(part.text, start))


def _batches(remaining: Iterable[Passage]) -> Iterator[tuple[list[Passage], Passage | None]]:
    """Each batch with the passage that follows it. The last batch has None, and may be empty."""
    batch: list[Passage] = []
    tokens = 0
    for passage in remaining:
        # An echo's rejection has the same offset as the passage after it, so resuming there would record it twice.
        if (len(batch) >= BATCH_SIZE or tokens >= BATCH_TOKENS) and batch[-1].rejection != Reason.ECHO:
            yield batch, passage
            batch, tokens = [], 0
        batch.append(passage)
        tokens += passage.tokens
    yield batch, None


def _embed(batch: Sequence[Passage]) -> list[index.Indexable]:
    return index.prepare([passage.text for passage in batch if not passage.rejection])


def _store(batch: Sequence[Passage], indexables: Sequence[index.Indexable]) -> None:
    kept = {passage: _episode(passage) for passage in batch if not passage.rejection}
    start_families(list(kept.values()), indexables)
    Evidence.objects.bulk_create(
        Evidence(
            subject_id=passage.observation.subject_id,
            revision=revision,
            observation=passage.observation,
            part=passage.number,
            start=passage.span.start,
            end=passage.span.end,
            quote=passage.text,
            message_id=passage.part.message_id,
            observed_at=passage.observation.observed_at,
        )
        for passage, revision in kept.items()
    )
    Candidate.objects.bulk_create(
        Candidate(
            subject_id=passage.observation.subject_id,
            observation=passage.observation,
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


def _finish(
    lease: Lease, observations: Sequence[Observation], batch: Sequence[Passage], indexables: Sequence[index.Indexable]
) -> None:
    """Store the last batch, mark the observations as recallable, and queue their facts jobs. An event has no facts."""
    tokens = sum(map(_tokens_in, observations))
    events = [one.pk for one in observations if one.form == Form.EVENT]
    others = [one for one in observations if one.form != Form.EVENT]
    with lease.finish():
        _store(batch, indexables)
        now, own = timezone.now(), Observation.objects.filter(subject=lease.subject)
        Subject.objects.filter(pk=lease.subject.pk).update(history_tokens=F("history_tokens") + tokens, changed_at=now)
        if events:
            unfinished = own.filter(pk__in=events).exclude(status=ObservationStatus.DONE)
            unfinished.update(status=ObservationStatus.DONE, finished_at=now, recallable_at=now)
        if others:
            own.filter(pk__in=[one.pk for one in others]).update(recallable_at=now)
        for queue, queued in groupby(others, lambda one: queue_for(one, QueueName.KNOWLEDGE)):
            enqueue_each(JobName.FACTS, queue, list(queued), args=lease.guidance)


def _episode(passage: Passage) -> Revision:
    observation = passage.observation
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
    return describe_episode(
        Revision(
            family=family,
            text=passage.text,
            said_at=said_at,
            valid_until=passage.part.valid_until,
            position=passage.number,
            utc_offset=observation.utc_offset,
        )
    )
