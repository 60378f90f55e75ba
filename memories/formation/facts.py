"""The second job of an observation: its standing statements become candidates, and each candidate is resolved."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from django.db.models import Max, Q

from memories.formation.extract import Finding, Proposal, extract, guess_type
from memories.formation.extract_batches import Piece, Place, next_batch
from memories.formation.extract_llm import extract_with_llm
from memories.formation.gate import Reason, Skipped
from memories.formation.resolve import resolve_candidate
from memories.inference.llm import get_llm
from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue, lane_for
from memories.language.cues import cue_of
from memories.language.spans import Span
from memories.models import Candidate, Lane, Observation
from memories.vocabulary import Decision, Form, Kind

EXCERPT_CHARS = 200
# The episodes job has recorded these where they apply to a whole message, and no one misses them inside one.
UNRECORDED = frozenset({Reason.SYSTEM_PROMPT, Reason.FILLER})


def form_facts(lease: Lease) -> None:
    observation = lease.observation
    if observation.form == Form.FACTS:
        _store_stated_facts(lease)
    else:
        _store_extracted_facts(lease)

    undecided = observation.candidates.filter(kind=Kind.SEMANTIC, decision="").order_by("position")
    while candidate := undecided.first():
        resolve_candidate(lease, candidate)
        lease.take_turns()

    with lease.finish():
        lease.finish_observation()
        if observation.form == Form.MESSAGES and observation.session:
            lane = lane_for(observation, Lane.KNOWLEDGE)
            enqueue(JobName.SUMMARIZE, lane, lease.subject, args={"session": observation.session}, once=True)


def _store_stated_facts(lease: Lease) -> None:
    if lease.job.args.get("stored"):
        return
    observation = lease.observation
    candidates = [
        Candidate(
            subject_id=observation.subject_id,
            observation=observation,
            part=number,
            end=len(part.text),
            position=number,
            kind=Kind.SEMANTIC,
            text=part.text,
            type=part.type or guess_type(part.text),
            key=part.key,
            speaker=part.speaker,
            cue=cue_of(part.text),
            valid_from=part.valid_from or _start_of_past(part.valid_until, observation.observed_at),
            valid_until=part.valid_until,
        )
        for number, part in enumerate(observation.parts)
        if part.text.strip()
    ]
    with lease.step(stored=True):
        Candidate.objects.bulk_create(candidates)


def _start_of_past(end: datetime | None, said_at: datetime) -> datetime | None:
    """A fact that had ended before it was said cannot begin then, where it would displace today's value."""
    return end - timedelta(days=1) if end and end <= said_at else None


def _store_extracted_facts(lease: Lease) -> None:
    observation = lease.observation
    parts, form, said_at = observation.parts, Form(observation.form), observation.local_time
    llm = get_llm(lease.record_usage)
    place = Place(*lease.job.args.get("resume_at", ()))
    while place.part < len(parts):
        pieces, place = next_batch(parts, place)
        findings = [extract(piece.part, form, said_at) for piece in pieces]
        if any(isinstance(found, Skipped) and found.ends_message for found in findings[-1]):
            place = Place(pieces[-1].place.part + 1)
        if llm:
            findings = extract_with_llm(llm, pieces, findings, form, said_at)
        with lease.step(resume_at=list(place)):
            _store(observation, pieces, findings)
        lease.take_turns()


def _store(observation: Observation, pieces: Sequence[Piece], findings: Sequence[list[Finding]]) -> None:
    """Add the batch's candidates. Where it is formed again, these rejections replace the earlier ones."""
    earlier = observation.candidates.filter(kind=Kind.SEMANTIC)
    in_batch = Q()
    for piece in pieces:
        number, offset = piece.place
        in_batch |= Q(part=number, start__gte=offset, start__lt=offset + len(piece.part.text))
    earlier.filter(in_batch, decision=Decision.REJECTED, family=None).delete()

    closed = _closed_spans(observation, [piece.place.part for piece in pieces])
    candidates = [
        candidate
        for piece, found in zip(pieces, findings, strict=True)
        for candidate in _candidates(observation, piece, found)
        if not any(part == candidate.part and span.overlaps(candidate.span) for part, span in closed)
    ]
    last = earlier.aggregate(last=Max("position", default=-1))["last"]
    for position, candidate in enumerate(candidates, last + 1):
        candidate.position = position
    Candidate.objects.bulk_create(candidates)


def _closed_spans(observation: Observation, parts: list[int]) -> list[tuple[int, Span]]:
    """Words that have given a fact already, or whose episode an operator has edited or put away."""
    stated = Q(revision__family__kind=Kind.SEMANTIC, revision__family__derived=False)
    put_away = Q(revision__family__kind=Kind.EPISODIC) & (
        Q(revision__family__forgotten_at__isnull=False)
        | Q(revision__family__silenced=True)
        | Q(revision__family__deleting=True)
        | Q(revision__family__edited=True)
    )
    cited = observation.evidence.filter(stated | put_away, part__in=parts)
    proposed = observation.candidates.filter(kind=Kind.SEMANTIC, part__in=parts).exclude(
        decision=Decision.REJECTED, family=None
    )
    places = cited.values_list("part", "start", "end").union(proposed.values_list("part", "start", "end"))
    return [(part, Span(start, end)) for part, start, end in places]


def _candidates(observation: Observation, piece: Piece, findings: list[Finding]) -> Iterator[Candidate]:
    """Each reason is recorded once. A repeated statement is not: forgetting and deletion must find each place."""
    seen: set[str] = set(UNRECORDED)
    for found in findings:
        span = found.span
        if isinstance(found, Proposal):
            candidate = Candidate(text=found.text, type=found.type, cue=found.cue)
            candidate.valid_from, candidate.valid_until = found.validity.start, found.validity.end
        elif found.reason in seen:
            continue
        else:
            seen.add(found.reason)
            span = replace(span, end=min(span.end, span.start + EXCERPT_CHARS))
            candidate = Candidate(text=span.of(piece.part.text), decision=Decision.REJECTED, reason=found.reason)
        candidate.subject_id, candidate.observation = observation.subject_id, observation
        candidate.kind, candidate.speaker, candidate.part = Kind.SEMANTIC, piece.part.speaker, piece.place.part
        candidate.start, candidate.end = span.start + piece.place.offset, span.end + piece.place.offset
        yield candidate
