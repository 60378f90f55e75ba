"""Low-level writes to a family. Call each under the subject's lock, then call `recompute_state`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Max

from memories.changes.record import record_changes, record_formed
from memories.database.scope import subject_scope
from memories.errors import NotFound
from memories.history.indexing import index_revisions
from memories.models import ChangeType, Evidence, Family, Observation, Revision, Subject, Transition
from memories.search import index
from memories.text.spans import Span
from memories.vocabulary import Kind


@contextmanager
def locked(subject_id: int) -> Iterator[Subject]:
    """A transaction in which nobody else changes this subject's memories. New observations still get in."""
    with subject_scope(subject_id), transaction.atomic():
        subject = Subject.objects.select_for_update(no_key=True).filter(pk=subject_id, erasing=False).first()
        if subject is None:
            raise NotFound("No such subject")
        yield subject


@contextmanager
def locked_family(family: Family) -> Iterator[None]:
    """Lock the subject as `locked` does, and reload the family."""
    with locked(family.subject_id):
        try:
            family.refresh_from_db(from_queryset=Family.objects.visible())
        except Family.DoesNotExist:
            raise NotFound("No such memory") from None
        yield


def start_families(revisions: Sequence[Revision], indexables: Sequence[index.Indexable]) -> None:
    """Save first revisions, each built with an unsaved `family`, and index them."""
    for revision in revisions:
        family = revision.family
        revision.subject_id = family.subject_id
        family.current_revision = revision
        family.valid_from, family.valid_until = revision.valid_from, revision.valid_until
        family.last_seen_at, family.is_forming = revision.said_at, True
    Family.objects.bulk_create(revision.family for revision in revisions)
    Revision.objects.bulk_create(revisions)
    index_revisions(revisions, indexables)
    record_formed(revision.family for revision in revisions)


def add_revision(revision: Revision, indexable: index.Indexable) -> Revision:
    """Number, save and index a further revision of its `family`."""
    family = revision.family
    revision.subject_id = family.subject_id
    revision.number = (family.revisions.aggregate(last=Max("number"))["last"] or 0) + 1
    revision.save(force_insert=True)
    if not family.archived_at:
        index_revisions([revision], [indexable])
    return revision


def unarchive(family: Family) -> None:
    """Put an archived family back into the search tables, under the embedding model now in use."""
    if family.archived_at:
        family.archived_at = None
        index_revisions(list(family.revisions.all()))


def cite(revision: Revision, observation: Observation, part: int, span: Span) -> bool:
    """Add a span as evidence, linked to the episode that holds it. False where it was cited already."""
    source = observation.part(part)
    episodes = Evidence.objects.filter(
        observation=observation, part=part, start__lt=span.end, end__gt=span.start, revision__family__kind=Kind.EPISODIC
    ).exclude(revision__family=revision.family_id)
    _, created = Evidence.objects.get_or_create(
        revision=revision,
        observation=observation,
        part=part,
        start=span.start,
        defaults={
            "subject_id": revision.subject_id,
            "end": span.end,
            "quote": span.of(source.text),
            "message_id": source.message_id,
            "observed_at": observation.observed_at,
            "episode_id": episodes.order_by("start").values_list("revision__family_id", flat=True).first(),
        },
    )
    return created


def copy_evidence(evidence: Iterable[Evidence], revision: Revision) -> list[Evidence]:
    """Let `revision` cite the same spans. Returns the rows that it did not have yet."""
    cited = set(revision.evidence.values_list("observation_id", "part", "start"))
    copies = []
    for row in evidence:
        if (place := (row.observation_id, row.part, row.start)) not in cited:
            cited.add(place)
            fields = {field.attname: getattr(row, field.attname) for field in Evidence._meta.concrete_fields}
            copies.append(Evidence(**fields | {"id": None, "revision_id": revision.pk}))
    return Evidence.objects.bulk_create(copies)


def record_transition(family: Family, action: str, *, actor: str, reason: str = "") -> None:
    Transition.objects.create(
        subject_id=family.subject_id, memory_id=family.pk, action=action, actor=actor, reason=reason
    )
    # The feed learns of the others from `recompute_state`, to which these two show no difference.
    if action in ("expired", "unmerged"):
        record_changes(ChangeType.CHANGED, family.subject_id, [family.pk])
