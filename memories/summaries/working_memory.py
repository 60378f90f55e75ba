"""Reads a chat session's latest messages and its summary."""

from collections import defaultdict
from dataclasses import replace
from uuid import UUID

from django.db.models import F, Q

from memories.database.scope import subject_scope
from memories.models import Evidence, Family, Subject
from memories.models.evidence import OF_ABRIDGED_EPISODE
from memories.parts import PARTS, Part
from memories.text.spans import Span
from memories.vocabulary import Form, Kind, Role


def working_memory(subject: Subject, session: str, limit: int) -> list[Part]:
    """The last messages, oldest first, formed or not; without system prompts and what is withdrawn or deleted."""
    return latest_messages(subject, session, limit) if session and limit > 0 else []


def latest_messages(subject: Subject, session: str, limit: int) -> list[Part]:
    """As `working_memory`, but an empty session stands for the messages that name none."""
    latest = subject.observations.filter(session=session, form=Form.MESSAGES).order_by("-observed_at", "-received_at")
    # Until a worker has screened it, a message may hold words on an excluded topic.
    if "excluded_topics" in subject.project.policy_overrides:
        latest = latest.exclude(recallable_at=None)
    contents = dict(latest.values_list("pk", "content")[:limit])
    with subject_scope(subject.pk):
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
    """The summary's text. It is empty while the session is short, or while the summary is stale."""
    summaries = Family.objects.recallable().filter(subject=subject, kind=Kind.SUMMARY, session=session)
    return summaries.values_list("current_revision__text", flat=True).first() or ""


def _hidden_spans(observation_ids: list[UUID]) -> defaultdict[tuple[UUID, int], list[Span]]:
    hidden = (
        Q(revision__family__forgotten_at__isnull=False)
        | Q(revision__family__silenced=True)
        | Q(revision__family__deleting=True)
    )
    rows = Evidence.objects.filter(hidden, observation__in=observation_ids, revision__family__derived=False)
    rows = rows.exclude(revision__family__kind=Kind.SUMMARY)
    spans = defaultdict(list)
    for observation_id, part, start, end in rows.values_list("observation_id", "part", "start", "end"):
        spans[observation_id, part].append(Span(start, end))

    abridged = Evidence.objects.filter(OF_ABRIDGED_EPISODE, observation__in=observation_ids).defer("quote")
    left = list(abridged.filter(revision=F("revision__family__current_revision")))
    for whole in abridged.exclude(pk__in=[row.pk for row in left]) if left else ():
        message = (whole.observation_id, whole.part)
        spans[message] += whole.span.without(row.span for row in left if (row.observation_id, row.part) == message)
    return spans


def _without(text: str, spans: list[Span]) -> str:
    return " ".join(filter(None, (kept.of(text).strip() for kept in Span(0, len(text)).without(spans))))
