"""What a correction of a refined fact means for the vaguer statements before it. Pure.

"I work at Alder Mills." is refined to "... as a weaver.". A correction to "... as a dyer." leaves the first true, and
one to "I work at Birch Labs as a weaver." does not.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from memories.knowledge.naming import place_of
from memories.models import Revision
from memories.models.revision import SYSTEM
from memories.text.terms import fold
from memories.timeline import Period, timeline
from memories.vocabulary import Decision


@dataclass(frozen=True)
class CorrectedRefinement:
    vaguer: Revision
    refinement: Revision
    correction: Revision

    @property
    def is_by_a_person(self) -> bool:
        return self.correction.actor != SYSTEM

    @property
    def still_holds(self) -> bool:
        return self.correction.text == self.refinement.text or self._has_value(self.correction)

    @property
    def was_wrong(self) -> bool:
        """An edit rewrites the whole fact. A correction in a chat may speak of the added detail alone."""
        is_meant = self.is_by_a_person or (bool(self.correction.value) and self.correction.topic == self.vaguer.topic)
        return is_meant and self._has_value(self.refinement) and not self._has_value(self.correction)

    def _has_value(self, revision: Revision) -> bool:
        return place_of(fold(self.vaguer.value), fold(revision.text)) >= 0


def corrected_refinements(revisions: Collection[Revision]) -> Iterator[CorrectedRefinement]:
    """Of one fact: one for each statement that a corrected revision had refined, directly or not."""
    if not any(revision.decision == Decision.REFINEMENT for revision in revisions):
        return
    by_number = {revision.number: revision for revision in revisions}
    refined: list[Revision] = []
    for period in timeline(revisions):
        first = held = period.revision
        while first.decision != Decision.REFINEMENT and first.corrects in by_number:
            first = by_number[first.corrects]
        if first.decision != Decision.REFINEMENT:
            refined = []
        elif held is not first:
            yield from (CorrectedRefinement(vaguer, first, held) for vaguer in refined)
        refined = [*refined, held]


def ever_true(periods: Sequence[Period], revisions: Collection[Revision]) -> list[Period]:
    """A fact's periods, without those of the vaguer statements that a correction showed to be wrong."""
    wrong = {one.vaguer.number for one in corrected_refinements(revisions) if one.was_wrong}
    return [period for period in periods if period.revision.number not in wrong]
