"""A fact's confidence. It is computed from the evidence, so that repeats and their order cannot inflate it."""

from memories.models import Evidence, Family
from memories.policy import Policy
from memories.timeline import replaced_at, timeline

# Only an operator's edit has a confidence of 1.
MAX_CONFIDENCE = 0.99


def confidence_of(family: Family, policy: Policy) -> float:
    """Each occasion removes the same share of the doubt that is left. A session is one occasion."""
    if family.edited:
        return 1
    revisions = list(family.revisions.all())
    periods = timeline(revisions)
    unreplaced = [revision for revision in revisions if replaced_at(revision, periods) is None]
    sources = Evidence.objects.filter(revision__in=unreplaced).values_list("observation__session", "observation_id")
    occasions = len({session or observation for session, observation in sources})
    first = policy.identity.first_confidence
    return max(first, round(min(1 - (1 - first) ** occasions, MAX_CONFIDENCE), 4))
