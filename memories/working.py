"""What a chat session holds in mind: its last messages, and the summary of it all."""

from collections import defaultdict
from dataclasses import replace
from uuid import UUID

from django.db.models import Q

from memories.language.spans import Span
from memories.models import Evidence, Family, Subject
from memories.parts import PARTS, Part
from memories.vocabulary import Form, Kind, Role


def working_memory(subject: Subject, session: str, limit: int) -> list[Part]:
    """The last messages, oldest first, formed or not; without system prompts and what is forgotten or deleted."""
    if not session or limit <= 0:
        return []
    latest = subject.observations.filter(session=session, form=Form.MESSAGES).order_by("-observed_at", "-received_at")
    contents = dict(latest.values_list("pk", "content")[:limit])
    hidden = _hidden_spans(list(contents))
    messages: list[Part] = []
    for observation_id, content in contents.items():
        for number in reversed(range(len(content))):
            (part,) = PARTS.validate_python([content[number]])
            text = _without(part.text, hidden[observation_id, number])
            if text and part.role is not Role.SYSTEM:
                messages.append(replace(part, text=text))
            if len(messages) == limit:
                return messages[::-1]
    return messages[::-1]


def session_summary(subject: Subject, session: str) -> str:
    """Empty while the session is short, or while its summary waits to be redone."""
    summaries = Family.objects.recallable().filter(subject=subject, kind=Kind.SUMMARY, session=session)
    return summaries.values_list("current_revision__text", flat=True).first() or ""


def _hidden_spans(observation_ids: list[UUID]) -> defaultdict[tuple[UUID, int], list[Span]]:
    put_away = (
        Q(revision__family__forgotten_at__isnull=False)
        | Q(revision__family__silenced=True)
        | Q(revision__family__deleting=True)
    )
    rows = Evidence.objects.filter(put_away, observation__in=observation_ids, revision__family__derived=False)
    rows = rows.exclude(revision__family__kind=Kind.SUMMARY)
    spans = defaultdict(list)
    for observation_id, part, start, end in rows.values_list("observation_id", "part", "start", "end"):
        spans[observation_id, part].append(Span(start, end))
    return spans


def _without(text: str, spans: list[Span]) -> str:
    kept, position = [], 0
    for span in sorted(spans):
        kept.append(text[position : span.start])
        position = max(position, span.end)
    return " ".join(filter(None, (piece.strip() for piece in [*kept, text[position:]])))
