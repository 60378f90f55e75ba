"""Takes the sentences on a project's excluded topics out of an observation, before anything is made of it."""

from collections.abc import Sequence
from dataclasses import replace

from memories.extraction.findings import Reason
from memories.extraction.session import messages_before
from memories.jobs.lease import Lease
from memories.knowledge.topics import sentences_on
from memories.models import Candidate, Observation
from memories.text.sentences import last_break
from memories.text.spans import Span
from memories.vocabulary import Decision, Kind, Role

WINDOW_CHARS = 2000


def screen(lease: Lease) -> None:
    """Blank the sentences, and the replies to them. Where memories may quote them already, mark them for deletion."""
    observation, topics = lease.observation, lease.policy.excluded_topics
    number, offset = lease.job.args.get("screened_to", (0, 0))
    while topics and number < len(observation.content):
        text = observation.part(number).text
        if text.strip() and _answers_an_excluded_message(observation, number):
            spans, end = [Span(0, len(text))], len(text)
        else:
            end = _window_end(text, offset)
            spans = [span.shifted(offset) for span in sentences_on(topics, text[offset:end])]
        following = (number, end) if end < len(text) else (number + 1, 0)
        with lease.step(screened_to=list(following)):
            if spans and observation.recallable_at:
                Candidate.objects.bulk_create(_excluded(observation, number, span, Kind.SEMANTIC) for span in spans)
            elif spans:
                _blank(observation, number, spans)
                record_exclusion(observation, number)
        number, offset = following
        lease.yield_to_others()


def record_exclusion(observation: Observation, number: int) -> None:
    """Once for a part, with neither the words nor the topic, which would tell much of what they were."""
    if not observation.candidates.filter(part=number, reason=Reason.EXCLUDED, end=0).exists():
        _excluded(observation, number, Span(0, 0), Kind.EPISODIC).save()


def _excluded(observation: Observation, number: int, span: Span, kind: Kind) -> Candidate:
    return Candidate(
        subject_id=observation.subject_id,
        observation=observation,
        part=number,
        start=span.start,
        end=span.end,
        kind=kind,
        decision=Decision.REJECTED,
        reason=Reason.EXCLUDED,
    )


def _window_end(text: str, start: int) -> int:
    end = start + WINDOW_CHARS
    return len(text) if end >= len(text) else last_break(text, start + WINDOW_CHARS // 2, end) or end


def _answers_an_excluded_message(observation: Observation, number: int) -> bool:
    """A reply goes on about the same thing, in words that need not resemble the topic's examples."""
    if observation.part(number).role not in (Role.ASSISTANT, Role.TOOL):
        return False
    said = next((one for one in messages_before(observation, number) if one.part.role is Role.USER), None)
    excluded = Candidate.objects.filter(reason=Reason.EXCLUDED)
    return said is not None and excluded.filter(observation=said.observation_id, part=said.number).exists()


def _blank(observation: Observation, number: int, spans: Sequence[Span]) -> None:
    """With spaces, as a deletion does. A stated fact's key and type may name what it was."""
    parts = list(observation.parts)
    text = parts[number].text
    for span in spans:
        text = text[: span.start] + " " * (span.end - span.start) + text[span.end :]
    parts[number] = (
        replace(parts[number], text=text) if text.strip() else replace(parts[number], text=text, key="", type="")
    )
    observation.parts = parts
    observation.save(update_fields=["content"])
