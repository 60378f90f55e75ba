"""Taking content out of the recall log: for retention, erasure and deletion. The rollups hold none, and stay."""

from collections.abc import Collection, Iterable
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from memories.fingerprints import fingerprint
from memories.models import Project, Subject
from memories.sql import fetch
from memories.text.terms import terms
from retrieval.models import LoggedRecall

BATCH_SIZE = 1000
_WITHOUT = "ARRAY(SELECT CASE WHEN one <> ALL(%s::uuid[]) THEN one END FROM unnest(memory_ids) one)"


def recalls_before(project: Project, before: datetime) -> QuerySet[LoggedRecall]:
    return LoggedRecall.objects.filter(project=project, created_at__lt=before)


def expire_recalls(project: Project, before: datetime) -> int:
    """Delete one batch of the recalls logged before this moment. Returns how many; call again until that is 0."""
    return _delete_batch(recalls_before(project, before))


def erase_recalls(subject: Subject) -> int:
    """Delete one batch of the recalls that searched this subject, alone or with others. Call again until 0."""
    return _delete_batch(LoggedRecall.objects.of(subject.pk))


def scrub_queries(subject: Subject, memory_ids: Collection[UUID], texts: Iterable[str]) -> int:
    """Drop each request that found one of these memories or shares a search term with these texts.

    A query that found a memory may say the same in other words. Call this in the transaction that raises the
    subject's `deletions`: a recall in flight then logs no request.
    """
    _wait_for_entries(subject)
    held = LoggedRecall.objects.of(subject.pk).filter(request__isnull=False)
    scrubbed = held.filter(memory_ids__overlap=list(memory_ids)).update(request=None)
    scrubbed += scrub_queries_naming(fingerprint(subject.project_id, subject.name))
    words = {term for text in texts for term in terms(text)}
    sharing = [
        pk
        for pk, request in held.values_list("pk", "request").iterator(BATCH_SIZE)
        if request and not words.isdisjoint(terms(_words_of(request)))
    ]
    for start in range(0, len(sharing), BATCH_SIZE):
        scrubbed += held.filter(pk__in=sharing[start : start + BATCH_SIZE]).update(request=None)
    return scrubbed


def drop_deliveries(subject: Subject, memory_ids: Collection[UUID]) -> None:
    """Take memories that this transaction deletes out of the recalls that returned them."""
    _wait_for_entries(subject)
    kept = RawSQL(_WITHOUT, [list(memory_ids)])
    LoggedRecall.objects.of(subject.pk).filter(memory_ids__overlap=list(memory_ids)).update(memory_ids=kept)


def scrub_queries_naming(subject_fingerprint: str) -> int:
    """Drop each request that named this subject, beside others, at a time when it did not exist."""
    naming = LoggedRecall.objects.filter(unknown_subjects__contains=[subject_fingerprint], request__isnull=False)
    # A cluster has to ask every shard, and would let only one such update run at a time.
    return naming.update(request=None) if naming.exists() else 0


def _wait_for_entries(subject: Subject) -> None:
    """Wait for the log entries that are being written. The negative numbers are the subjects' advisory locks."""
    fetch("SELECT pg_advisory_xact_lock(%(lock)s::bigint)", {"lock": -subject.pk})


def _words_of(request: dict[str, object]) -> str:
    return "\n".join(str(request.get(field, "")) for field in ("query", "session", "scope", "types", "metadata"))


def _delete_batch(recalls: QuerySet[LoggedRecall]) -> int:
    batch = list(recalls.values_list("pk", flat=True)[:BATCH_SIZE])
    recalls.filter(pk__in=batch).delete()
    return len(batch)
