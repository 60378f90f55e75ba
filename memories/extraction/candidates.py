"""Storing what the extractor finds in an observation as candidates, a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import reduce
from operator import or_

from django.db.models import Max, Q

from memories.extraction.antecedents import with_antecedents
from memories.extraction.batches import Piece, Place, next_batch
from memories.extraction.findings import Command, FactExtractor, Finding, Reason, Skipped, Statement, Turn
from memories.extraction.gate import gate
from memories.extraction.runbooks import MAX_PROCEDURE_CHARS
from memories.extraction.session import EarlierMessage, context_turns, messages_before
from memories.extraction.stated import start_of_past, store_stated_facts
from memories.extraction.validity import validity_of
from memories.fingerprints import fingerprint
from memories.jobs.lease import Lease
from memories.models import Block, Candidate, Observation
from memories.sql import fetch_for
from memories.text.details import values_in
from memories.text.spans import Span
from memories.vocabulary import ChatCommand, Cue, Decision, Form, Kind, Role

EXCERPT_CHARS = 200
HEAD_CHARS = 600
# The episodes job has recorded these where they apply to a whole message, and no one misses them inside one.
UNRECORDED = frozenset({Reason.SYSTEM_PROMPT, Reason.FILLER})
# False for nearly every observation, which spares it the look-ups of `_after_earlier_readings`.
_IS_TOUCHED = """
    SELECT EXISTS (SELECT FROM memories_candidate WHERE observation_id = %(observation)s AND kind = 'semantic')
    OR EXISTS (
        SELECT FROM memories_evidence cited
        JOIN memories_revision revision ON revision.id = cited.revision_id
        JOIN memories_family family ON family.id = revision.family_id
        WHERE cited.observation_id = %(observation)s
        AND (family.kind = 'semantic' OR forgotten_at IS NOT NULL OR silenced OR deleting OR edited)
    )
"""


def store_candidates(lease: Lease, extractor: FactExtractor) -> None:
    observation = lease.observation
    if observation.form == Form.FACTS:
        store_stated_facts(lease)
        return
    parts = observation.parts
    place = Place(*lease.job.args.get("resume_at", ()))
    while place.part < len(parts):
        earlier = messages_before(observation, place.part)
        pieces, place = next_batch(parts, place)
        turns = context_turns(earlier) + [_turn(piece, parts[piece.place.part].text) for piece in pieces]
        read = gate(with_antecedents(extractor.extract(turns), turns), turns)
        findings = [replace(found, turn=found.turn - len(earlier)) for found in read]
        with lease.step(resume_at=list(place)):
            _store(observation, pieces, [*_reply_to_command(earlier, pieces), *findings])
        if place.part < len(parts):
            lease.yield_to_others()


def _turn(piece: Piece, whole: str) -> Turn:
    head, end = whole[:HEAD_CHARS] if piece.place.offset else "", piece.place.offset + len(piece.part.text)
    return Turn(piece.part.text, piece.part.role, piece.part.speaker, head, tail=whole[end : end + MAX_PROCEDURE_CHARS])


def _reply_to_command(earlier: Sequence[EarlierMessage], pieces: Sequence[Piece]) -> Iterator[Command]:
    """The assistant's "I have forgotten your diagnosis" may arrive after the command was obeyed, and goes too."""
    said = next((one for one in earlier if one.part.role is Role.USER), None)
    if said is None or pieces[0].part.role is Role.USER:
        return
    commands = Candidate.objects.filter(observation=said.observation_id, part=said.number).exclude(command="")
    if commands.exclude(decision="").exists():
        for number, piece in enumerate(pieces):
            if piece.part.role is Role.USER:
                return
            if piece.part.role is Role.ASSISTANT and piece.part.text.strip():
                yield Command(number, Span(0, len(piece.part.text)), ChatCommand.WITHHOLD)


def _store(observation: Observation, pieces: Sequence[Piece], findings: Sequence[Finding]) -> None:
    """Add the batch's candidates. Where it is formed again, these rejections replace the earlier ones."""
    is_touched = fetch_for([observation.subject_id], _IS_TOUCHED, {"observation": observation.pk})[0][0]
    closed, commanded, last = _after_earlier_readings(observation, pieces) if is_touched else ([], set(), -1)
    blocked = _blocked_speakers(observation, findings)
    candidates = [
        candidate
        for candidate in _candidates(observation, pieces, findings)
        if candidate.reason == Reason.EXCLUDED
        or (
            candidate.part not in commanded
            and candidate.speaker not in blocked
            and not any(part == candidate.part and span.overlaps(candidate.span) for part, span in closed)
        )
    ]
    for position, candidate in enumerate(candidates, last + 1):
        candidate.position = position
    Candidate.objects.bulk_create(candidates)


def _after_earlier_readings(
    observation: Observation, pieces: Sequence[Piece]
) -> tuple[list[tuple[int, Span]], set[int], int]:
    """Drop the batch's old rejections. Returns the closed spans, the parts that are commands, and the last position."""
    earlier = observation.candidates.filter(kind=Kind.SEMANTIC)
    rejected = earlier.filter(_near(pieces, "start__gte"), decision=Decision.REJECTED, family=None, command="")
    rejected.exclude(reason=Reason.EXCLUDED).delete()
    commands = earlier.filter(part__in=[piece.place.part for piece in pieces]).exclude(command="")
    last = earlier.aggregate(last=Max("position", default=-1))["last"]
    return _closed_spans(observation, pieces), set(commands.values_list("part", flat=True)), last


def _blocked_speakers(observation: Observation, findings: Sequence[Finding]) -> set[str]:
    """A write is refused for a blocked speaker who is named beside a message, but not for one named within it."""
    named = {found.speaker for found in findings if isinstance(found, Statement) and found.speaker}
    names = {fingerprint(observation.project_id, observation.subject.name, name): name for name in named}
    return {names[found] for found in Block.objects.filter(fingerprint__in=names).values_list("fingerprint", flat=True)}


def _near(pieces: Sequence[Piece], bound: str) -> Q:
    """The rows that start before a piece's end, and whose `bound` is its start."""
    places = (
        Q(part=piece.place.part, start__lt=piece.place.offset + len(piece.part.text), **{bound: piece.place.offset})
        for piece in pieces
    )
    return reduce(or_, places)


def _closed_spans(observation: Observation, pieces: Sequence[Piece]) -> list[tuple[int, Span]]:
    """Words that have given a fact already, or whose episode was edited or forgotten."""
    stated = Q(revision__family__kind=Kind.SEMANTIC, revision__family__derived=False)
    put_away = Q(revision__family__kind=Kind.EPISODIC) & (
        Q(revision__family__forgotten_at__isnull=False)
        | Q(revision__family__silenced=True)
        | Q(revision__family__deleting=True)
        | Q(revision__family__edited=True)
    )
    cited = observation.evidence.filter(stated | put_away, _near(pieces, "end__gt"))
    proposed = observation.candidates.filter(_near(pieces, "end__gt"), kind=Kind.SEMANTIC).exclude(
        decision=Decision.REJECTED, family=None
    )
    places = cited.values_list("part", "start", "end").union(proposed.values_list("part", "start", "end"))
    return [(part, Span(start, end)) for part, start, end in places]


def _candidates(observation: Observation, pieces: Sequence[Piece], findings: Sequence[Finding]) -> Iterator[Candidate]:
    """A message records each reason once. A repeated statement is kept, since deletion must find each place."""
    recorded = set()
    for found in findings:
        piece, span = pieces[found.turn], found.span
        excerpt = replace(span, end=min(span.end, span.start + EXCERPT_CHARS))
        match found:
            case Statement():
                candidate = _proposed(found, observation)
                if context := found.context and found.context.shifted(piece.place.offset):
                    candidate.context_start, candidate.context_end = context.start, context.end
                if end := piece.part.valid_until:
                    _end_by(candidate, end, observation)
            case Command():
                span, candidate = excerpt, Candidate(command=found.action, value=found.target, topic=found.topic)
            case Skipped(reason=Reason.EXCLUDED):
                candidate = Candidate(decision=Decision.REJECTED, reason=found.reason)
            case Skipped() if found.reason not in UNRECORDED and (found.turn, found.reason) not in recorded:
                recorded.add((found.turn, found.reason))
                span, candidate = excerpt, Candidate(decision=Decision.REJECTED, reason=found.reason)
            case _:
                continue
        if candidate.reason != Reason.EXCLUDED:
            candidate.text = candidate.text or span.of(piece.part.text)
        candidate.subject_id, candidate.observation = observation.subject_id, observation
        candidate.kind, candidate.part = Kind.SEMANTIC, piece.place.part
        if not (isinstance(found, Statement) and found.speaker):
            candidate.speaker = piece.part.speaker
        candidate.start, candidate.end = span.start + piece.place.offset, span.end + piece.place.offset
        yield candidate


def _end_by(candidate: Candidate, end: datetime, observation: Observation) -> None:
    """Apply the end that the caller gave for the whole message, unless its words give an earlier one."""
    candidate.valid_until = min(end, candidate.valid_until or end)
    if candidate.valid_from is None or candidate.valid_from >= end:
        candidate.valid_from = start_of_past(end, observation.observed_at)


def _proposed(statement: Statement, observation: Observation) -> Candidate:
    is_change = statement.cue in (Cue.CHANGE, Cue.ENDING)
    validity = validity_of(statement.text, statement.type, is_change, observation.local_time)
    is_subject = statement.speaker and statement.speaker.casefold() == observation.subject.name.casefold()
    return Candidate(
        text=statement.text,
        type=statement.type,
        topic=statement.topic,
        about=statement.about,
        cue=statement.cue,
        value=statement.value,
        side_values=values_in(statement.text, statement.side_values),
        value_holds=statement.value_holds,
        mention=statement.mention if statement.mention in statement.text else "",
        question=statement.question,
        speaker="" if is_subject else statement.speaker,
        tentative=statement.tentative,
        valid_from=validity.start,
        valid_until=validity.end,
    )
