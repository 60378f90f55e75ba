"""Facts that an application states outright. They are never split, and only an excluded topic turns one away."""

from datetime import datetime, timedelta
from functools import partial

from memories.extraction.findings import Reason
from memories.extraction.local.statements import label_stated_fact
from memories.extraction.topics.matching import is_excluded, own_topic
from memories.jobs.lease import Lease
from memories.models import Candidate, Observation
from memories.parts import Part
from memories.policy import Policy
from memories.vocabulary import Decision, Kind

BATCH_SIZE = 10


def store_stated_facts(lease: Lease) -> None:
    observation = lease.observation
    parts = observation.parts
    stored = set(observation.candidates.filter(kind=Kind.SEMANTIC).values_list("part", flat=True))
    waiting = [number for number, part in enumerate(parts) if part.text.strip() and number not in stored]
    for start in range(0, len(waiting), BATCH_SIZE):
        batch = waiting[start : start + BATCH_SIZE]
        candidates = [_candidate(observation, number, parts[number], lease.policy) for number in batch]
        with lease.step():
            Candidate.objects.bulk_create(candidates)
        lease.yield_to_others()


def _candidate(observation: Observation, number: int, part: Part, policy: Policy) -> Candidate:
    labels = label_stated_fact(part.text)
    placed = partial(
        Candidate,
        subject_id=observation.subject_id,
        observation=observation,
        part=number,
        end=len(part.text),
        position=number,
        kind=Kind.SEMANTIC,
    )
    if is_excluded(labels, policy.excluded_topics):
        return placed(decision=Decision.REJECTED, reason=Reason.EXCLUDED)
    return placed(
        text=part.text,
        type=part.type or labels.type,
        topic=own_topic(labels, policy.topics) or labels.topic,
        about=labels.about,
        value=labels.value,
        side_values=dict(labels.side_values),
        value_holds=labels.value_holds,
        mention=labels.mention,
        key=part.key,
        speaker=part.speaker,
        cue=labels.cue,
        valid_from=part.valid_from or start_of_past(part.valid_until, observation.observed_at),
        valid_until=part.valid_until,
    )


def start_of_past(end: datetime | None, said_at: datetime) -> datetime | None:
    """A fact that had ended before it was said cannot begin then, where it would displace today's value."""
    return end - timedelta(days=1) if end and end <= said_at else None
