"""The latest facts of the profile, for the room that a block has to spare.

A chat model sees links that an embedder cannot, as between a question on shedding and a cat that it does not mention.
"""

from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from memories.history.records import to_record
from memories.models import Family
from memories.models.observation import at_offset
from memories.vocabulary import FactType, Kind
from retrieval.results.standing import WORK_SCOPE_KEY
from retrieval.types import Recall, Recalled, RecallRequest


def background(found: Recall, request: RecallRequest, count: int) -> list[Recalled]:
    """The latest facts that hold now in this scope. Disputed or possibly overridden ones are left to ranking."""
    if not (count and found.subjects and found.trace.reading and found.trace.reading.needs_memory) or request.as_of:
        return []
    now = request.now or timezone.now()
    facts = Family.objects.recallable().filter(
        Q(doubted_by=None) | Q(doubted_by__forgotten_at__isnull=False),
        request.criteria.condition(),
        subject__in=found.subjects,
        kind=Kind.SEMANTIC,
        derived=False,
        disputed=False,
        scope__contained_by=request.scope or {},
        valid_from__lte=now,
        **({"key": ""} if request.scope else {}),
    )
    facts = facts.exclude(valid_until__lte=now).select_related("subject", "current_revision", "entity")
    if WORK_SCOPE_KEY in (request.scope or {}):
        facts = facts.exclude(type=FactType.SAFETY)
    recalled = {memory.id for memory in found.memories}
    return [_unranked(fact, now) for fact in facts.order_by("-last_seen_at", "pk")[:count] if fact.pk not in recalled]


def _unranked(fact: Family, now: datetime) -> Recalled:
    revision = fact.current_revision
    record, said_at = to_record(fact, revision, [], now), at_offset(revision.said_at, revision.utc_offset)
    return Recalled(**vars(record), score=0, said_at=said_at, disputed_by=[], doubted_by=None)
