"""Taking content out of the recall log: for retention, erasure and deletion. The tallies hold none, and stay."""

from collections.abc import Collection, Iterable
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from memories.language.terms import terms
from memories.models import Project, Subject
from retrieval.models import LoggedRecall

BATCH_SIZE = 1000


def expire_recalls(project: Project, before: datetime) -> int:
    """Delete one batch of the recalls logged before this moment. Returns how many; call again until that is 0."""
    return _delete_batch(LoggedRecall.objects.filter(project=project, created_at__lt=before))


def erase_recalls(subject: Subject) -> int:
    """Delete one batch of the recalls that searched this subject, alone or with others. Call again until 0."""
    return _delete_batch(LoggedRecall.objects.filter(links__subject=subject))


def scrub_queries(subject: Subject, memory_ids: Collection[UUID], texts: Iterable[str]) -> int:
    """Drop each request that found one of these memories or shares a search term with these texts.

    A query that found a memory may say the same in other words. Call this before the memories are deleted.
    """
    held = LoggedRecall.objects.filter(links__subject=subject, request__isnull=False)
    scrubbed = held.filter(deliveries__memory__in=memory_ids).update(request=None)
    words = {term for text in texts for term in terms(text)}
    sharing = [
        pk
        for pk, request in held.values_list("pk", "request").iterator(BATCH_SIZE)
        if request and not words.isdisjoint(terms(_words_of(request)))
    ]
    for start in range(0, len(sharing), BATCH_SIZE):
        scrubbed += LoggedRecall.objects.filter(pk__in=sharing[start : start + BATCH_SIZE]).update(request=None)
    return scrubbed


def _words_of(request: dict[str, object]) -> str:
    return "\n".join(str(request.get(field, "")) for field in ("query", "session", "scope", "types"))


@transaction.atomic
def _delete_batch(recalls: QuerySet[LoggedRecall]) -> int:
    batch = list(recalls.values_list("pk", flat=True)[:BATCH_SIZE])
    LoggedRecall.objects.filter(pk__in=batch).only("pk").delete()
    return len(batch)
