"""Where a short query finds what it leaves unsaid."""

from collections.abc import Sequence

from memories.language.speech import is_filler
from memories.models import Family, Subject
from memories.search.scan import Narrowing
from memories.vocabulary import FactType, Kind
from memories.working import working_memory
from retrieval.understand import Query

RECENT_MESSAGES = 4
PROFILE_FACTS = 3
CHARS_A_TEXT = 200


def surroundings(query: Query, subjects: Sequence[Subject], session: str | None, narrowing: Narrowing) -> list[str]:
    """The session's last messages; for a vague query with none, the latest preferences."""
    if not (query.is_vague or (session and query.is_follow_up)):
        return []
    parts = [part for subject in subjects for part in working_memory(subject, session or "", RECENT_MESSAGES)]
    texts = [part.text for part in parts if part.text != query.text and not is_filler(part.text)]
    if not texts and query.is_vague:
        texts = _preferences(narrowing)
    return [text[:CHARS_A_TEXT] for text in texts[-RECENT_MESSAGES:]]


def _preferences(narrowing: Narrowing) -> list[str]:
    facts = Family.objects.recallable().filter(
        subject__in=narrowing.subject_ids,
        kind=Kind.SEMANTIC,
        type=FactType.PREFERENCE,
        scope__contained_by=narrowing.scope,
        valid_from__lte=narrowing.at,
    )
    latest = facts.exclude(valid_until__lte=narrowing.at).order_by("-last_seen_at")
    return list(latest.values_list("current_revision__text", flat=True)[:PROFILE_FACTS])[::-1]
