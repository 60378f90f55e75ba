"""Query expansion: context for a vague or follow-up query."""

from collections.abc import Sequence

from memories.models import Family, Subject
from memories.search.scan import Filters
from memories.summaries.working_memory import working_memory
from memories.text.speech import is_filler
from memories.vocabulary import FactType, Kind
from retrieval.query.understand import Query

RECENT_MESSAGES = 4
PROFILE_FACTS = 3
MAX_TEXT_CHARS = 200


def expansion_texts(query: Query, subjects: Sequence[Subject], session: str | None, filters: Filters) -> list[str]:
    """The session's last messages; for a vague query with none, the latest preferences."""
    if not (query.is_vague or (session and query.is_follow_up)):
        return []
    parts = [part for subject in subjects for part in working_memory(subject, session or "", RECENT_MESSAGES)]
    texts = [part.text for part in parts if part.text != query.text and not is_filler(part.text)]
    if not texts and query.is_vague:
        texts = _preferences(filters)
    return [text[:MAX_TEXT_CHARS] for text in texts[-RECENT_MESSAGES:]]


def _preferences(filters: Filters) -> list[str]:
    facts = Family.objects.recallable().filter(
        filters.criteria.condition(),
        subject__in=filters.subject_ids,
        kind=Kind.SEMANTIC,
        type=FactType.PREFERENCE,
        scope__contained_by=filters.scope,
        valid_from__lte=filters.at,
    )
    latest = facts.exclude(valid_until__lte=filters.at).order_by("-last_seen_at")
    return list(latest.values_list("current_revision__text", flat=True)[:PROFILE_FACTS])[::-1]
