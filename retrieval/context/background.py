"""The latest facts of the profile, for the room that a block has to spare.

A chat model sees links that an embedder cannot, as between a question on shedding and a cat that it does not mention.
"""

from django.utils import timezone

from memories.models import Family
from memories.records import to_record
from memories.vocabulary import Kind
from retrieval.types import Recall, Recalled, RecallRequest


def background(found: Recall, request: RecallRequest, count: int) -> list[Recalled]:
    """Only what plainly holds now and here. What is disputed or may be shadowed is for the ranking to bring."""
    if not (count and found.subjects and found.trace.reading and found.trace.reading.needs_memory) or request.as_of:
        return []
    now = request.now or timezone.now()
    facts = Family.objects.recallable().filter(
        subject__in=found.subjects,
        kind=Kind.SEMANTIC,
        derived=False,
        disputed=False,
        scope__contained_by=request.scope or {},
        valid_from__lte=now,
        **({"key": ""} if request.scope else {}),
    )
    facts = facts.exclude(valid_until__lte=now).select_related("subject", "current_revision")
    recalled = {memory.id for memory in found.memories}
    return [
        Recalled(**vars(to_record(fact, fact.current_revision, [], now)), score=0, disputed_by=[])
        for fact in facts.order_by("-last_seen_at", "pk")[:count]
        if fact.pk not in recalled
    ]
