"""Working out what a deletion removes: rows, and the spans of source text to redact."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db.models import F, Max

from memories.history.withdrawal.spans import with_merged
from memories.models import Candidate, Evidence, Family, Observation
from memories.repeats.cuts import PLACE, Cut
from memories.repeats.find import repeats_of
from memories.vocabulary import Kind


@dataclass(frozen=True)
class Removal:
    memories: frozenset[UUID] = frozenset()
    observations: frozenset[UUID] = frozenset()
    cuts: frozenset[Cut] = frozenset()
    # True when one fact is deleted: another fact from the same sentence then stays.
    of_fact: bool = False


def removal_of_memory(family: Family) -> Removal:
    memories = frozenset(one.pk for one in with_merged(family))
    cuts = cuts_of(memories)
    of_fact = family.kind == Kind.SEMANTIC and not family.derived
    if of_fact:
        cuts |= repeats_of(family, memories)
    return Removal(memories=memories, cuts=cuts, of_fact=of_fact)


def removal_of_observation(observation: Observation) -> Removal:
    # Past retention, only the quotes are left.
    lengths = dict(observation.evidence.values_list("part").annotate(Max("end")))
    lengths |= {number: len(part.text) for number, part in enumerate(observation.parts)}
    cuts = frozenset(Cut(observation.pk, number, 0, length) for number, length in lengths.items())
    return Removal(observations=frozenset([observation.pk]), cuts=cuts)


def cuts_of(memories: Collection[UUID]) -> frozenset[Cut]:
    """The source spans of these memories. Summaries and derived memories only quote others, so they add none."""
    own = Family.objects.filter(pk__in=memories, derived=False).exclude(kind=Kind.SUMMARY)
    cited = Evidence.objects.filter(revision__family__in=own)
    # A derived memory may have been said first-hand too.
    said = Candidate.objects.filter(family__in=memories, observation__isnull=False, start__lt=F("end"))
    return frozenset(Cut(*place) for place in (*cited.values_list(*PLACE), *said.values_list(*PLACE)))
