"""The job that keeps one summary for each long chat session, written from its messages and never from a summary."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import accumulate

from django.db.models import Exists, F, Func, IntegerField, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from memories.history.describe import describe
from memories.history.families import add_revision, start_families
from memories.history.state import recompute_state
from memories.inference.llm.client import get_llm
from memories.jobs.lease import Lease, Reschedule
from memories.models import Evidence, Family, Revision, Subject
from memories.search import index
from memories.summaries.writing import Sentence, write_summary
from memories.text.sentences import split_sentences
from memories.vocabulary import Decision, Form, Kind, Role

# In bytes of UTF-8, which track tokens about equally well in both languages and which PostgreSQL can add up.
MIN_SESSION_BYTES = 1600
# Writing it again only after this much growth keeps a session's whole cost linear in its length.
GROWTH = 0.15
MAX_EPISODES = 2000
MAX_CHARS = 200_000
# Only the beginning of a long message is read, or it would crowd out the conversation around it.
MAX_MESSAGE_CHARS = 8000


def summarize_session(lease: Lease) -> None:
    subject, session = lease.subject, lease.job.args["session"]
    read_at = timezone.now()
    summary = _summary_of(subject, session)
    size, added = _sizes(subject, session, summary.current_revision.recorded_at if summary else read_at)
    if not _is_due(summary, size, added):
        with lease.finish():
            return

    sources = _latest_sources(subject, session)
    sentences = list(_sentences(sources)) if size >= MIN_SESSION_BYTES else []
    text, cited = write_summary(sentences, get_llm(lease.record_usage))
    indexables = index.prepare([text] if text else [])

    with lease.finish():
        used = {sources[sentence.source].pk for sentence in cited}
        if _sources(subject, session).filter(pk__in=used).count() < len(used):
            raise Reschedule
        summary = _summary_of(subject, session)
        if summary and (summary.deleting or (summary.edited and not summary.stale)):
            return
        if text:
            revision = _save(summary, text, sources[-1], read_at, indexables[0])
            Evidence.objects.bulk_create(_evidence(revision, sources, cited))
        elif summary:
            summary.delete()


def _summary_of(subject: Subject, session: str) -> Family | None:
    return subject.families.filter(kind=Kind.SUMMARY, session=session).select_related("current_revision").first()


def _sources(subject: Subject, session: str) -> QuerySet[Evidence]:
    """The evidence of the session's episodes, except tool output and what is hidden, edited or out of date."""
    expired = Evidence.objects.filter(
        episode=OuterRef("revision__family"),
        revision__family__kind=Kind.SEMANTIC,
        revision__family__valid_until__lte=timezone.now(),
    )
    return Evidence.objects.filter(
        ~Exists(expired),
        ~Q(revision__family__role=Role.TOOL),
        ~Q(revision__family__valid_until__lte=timezone.now()),
        start__lt=MAX_MESSAGE_CHARS,
        revision=F("revision__family__current_revision"),
        observation__subject=subject,
        observation__session=session,
        observation__form=Form.MESSAGES,
        revision__family__kind=Kind.EPISODIC,
        revision__family__forgotten_at=None,
        revision__family__silenced=False,
        revision__family__deleting=False,
        revision__family__edited=False,
        revision__family__outdated_at=None,
        revision__family__merged_into=None,
    )


def _latest_sources(subject: Subject, session: str) -> list[Evidence]:
    """The latest sources that fit the limits, oldest first."""
    rows = _sources(subject, session).select_related("revision__family").defer("revision__text")
    latest = list(rows.order_by("-observed_at", "-observation__received_at", "-part", "-start")[:MAX_EPISODES])
    sizes = accumulate(len(source.quote) for source in latest)
    return [source for source, size in zip(latest, sizes, strict=True) if size <= MAX_CHARS][::-1]


def _sizes(subject: Subject, session: str, since: datetime) -> tuple[int, int]:
    size = Func("quote", function="octet_length", output_field=IntegerField())
    sizes = _sources(subject, session).aggregate(
        whole=Sum(size, default=0), added=Sum(size, default=0, filter=Q(revision__recorded_at__gt=since))
    )
    return sizes["whole"], sizes["added"]


def _is_due(summary: Family | None, size: int, added: int) -> bool:
    if summary is None:
        return size >= MIN_SESSION_BYTES
    if summary.stale:
        return True
    return not (summary.edited or summary.pinned or summary.forgotten_at) and added > GROWTH * (size - added)


def _sentences(sources: Sequence[Evidence]) -> Iterator[Sentence]:
    facts = defaultdict(list)
    episodes = [source.revision.family_id for source in sources]
    for row in Evidence.objects.filter(episode__in=episodes, revision__family__kind=Kind.SEMANTIC).defer("quote"):
        facts[row.episode_id].append(row.span)
    for number, source in enumerate(sources):
        episode = source.revision.family
        for inside in split_sentences(source.quote):
            span = inside.shifted(source.start)
            states_fact = any(map(span.overlaps, facts[episode.pk]))
            yield Sentence(number, span, inside.of(source.quote), Role(episode.role), episode.speaker, states_fact)


def _save(summary: Family | None, text: str, last: Evidence, read_at: datetime, indexable: index.Indexable) -> Revision:
    """Save the summary and delete its earlier revisions, which may repeat words that were since forgotten."""
    episode = last.revision.family
    family = summary or Family(subject_id=episode.subject_id, kind=Kind.SUMMARY, session=last.observation.session)
    family.scope = episode.scope
    revision = describe(
        Revision(
            family=family,
            text=text,
            valid_from=last.observed_at,
            said_at=last.observed_at,
            utc_offset=last.revision.utc_offset,
            decision=Decision.SUPERSESSION if summary else Decision.NEW,
            reason="Summarised from the session's messages.",
            recorded_at=read_at,
        )
    )
    if summary is None:
        start_families([revision], [indexable])
        return revision
    family.stale, family.edited, family.archived_at, family.last_seen_at = False, False, None, last.observed_at
    add_revision(revision, indexable)
    family.revisions.exclude(pk=revision.pk).delete()
    recompute_state(family)
    return revision


def _evidence(revision: Revision, sources: Sequence[Evidence], cited: Sequence[Sentence]) -> Iterator[Evidence]:
    """One row for each episode, from the first sentence cited in it to the last."""
    by_source = defaultdict(list)
    for sentence in cited:
        by_source[sentence.source].append(sentence.span)
    for number, spans in by_source.items():
        source, start, end = sources[number], spans[0].start, spans[-1].end
        yield Evidence(
            subject_id=source.subject_id,
            revision=revision,
            observation_id=source.observation_id,
            part=source.part,
            start=start,
            end=end,
            quote=source.quote[start - source.start : end - source.start],
            message_id=source.message_id,
            observed_at=source.observed_at,
            episode_id=source.revision.family_id,
        )
