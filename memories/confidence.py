"""How sure we are of a fact: a function of its evidence, so that neither repeats nor their order can inflate it."""

from memories.models import Evidence, Family
from memories.policy import Policy
from memories.timeline import replaced_at, timeline

# Certainty is for what an operator wrote.
MOST_FROM_EVIDENCE = 0.99


def confidence_of(family: Family, policy: Policy) -> float:
    """Each occasion removes the same share of the doubt that is left. A session is one occasion."""
    if family.edited:
        return 1
    revisions = list(family.revisions.all())
    periods = timeline(revisions)
    standing = [revision for revision in revisions if replaced_at(revision, periods) is None]
    sources = Evidence.objects.filter(revision__in=standing).values_list("observation__session", "observation_id")
    occasions = len({session or observation for session, observation in sources})
    first = policy.identity.first_confidence
    return max(first, round(min(1 - (1 - first) ** occasions, MOST_FROM_EVIDENCE), 4))
