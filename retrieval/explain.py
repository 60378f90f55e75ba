"""The parts of a trace that are worked out only when someone asks."""

from collections.abc import Collection, Sequence
from uuid import UUID

from memories.models import Family
from memories.policy.ranking import RankingPolicy, Weights
from memories.search.scan import Narrowing
from memories.vocabulary import Kind, Status
from retrieval.selection import Selection
from retrieval.trace import Fate, Scoring, Stage, Trace
from retrieval.types import RecallRequest


def explain(
    trace: Trace,
    request: RecallRequest,
    narrowing: Narrowing,
    selection: Selection | None,
    returned: Sequence[UUID],
    policy: RankingPolicy,
) -> None:
    if request.explain and selection:
        scorings = _scorings(selection, policy.weights)
        trace.scores = [scorings[pk] for pk in returned]
    if request.why_not and not trace.reading.needs_memory:
        trace.why_not = Fate(request.why_not, Stage.UNDERSTAND, "The query needs no memory.")
    elif request.why_not:
        trace.why_not = _fate(request.why_not, narrowing, selection, returned, policy)


def _scorings(selection: Selection, weights: Weights) -> dict[UUID, Scoring]:
    """For every candidate. A score above what its total earns is that of a memory whose place it took."""
    ranking = selection.ranking
    placed = {place.index: place.score for place in selection.arrangement.places}
    return {
        candidate.id: Scoring(
            id=candidate.id,
            score=round(placed.get(index, float(ranking.scores[index])), 4),
            total=round(float(ranking.totals[index]), 4),
            shares={
                signal.value: round(float(values[index] * getattr(weights, signal)), 4) + 0.0
                for signal, values in ranking.signals.items()
            },
        )
        for index, candidate in enumerate(selection.pool.candidates)
    }


def _fate(
    pk: UUID, narrowing: Narrowing, selection: Selection | None, returned: Collection[UUID], policy: RankingPolicy
) -> Fate:
    if selection is None or selection.sheet.row_of(pk.bytes) is None:
        return Fate(pk, Stage.NARROW, _why_not_admitted(pk, narrowing))
    scoring = _scorings(selection, policy.weights).get(pk)
    if scoring is None:
        return Fate(pk, Stage.CANDIDATES, f"It is not among the {len(selection.pool.candidates)} best matches.")
    if pk in returned:
        return Fate(pk, None, "It was returned.", scoring)
    if reason := selection.arrangement.folded.get(pk):
        return Fate(pk, Stage.DIVERSIFY, f"{reason}.", scoring)
    if scoring.score < policy.floor:
        return Fate(pk, Stage.FLOOR, f"Its score is below the floor of {policy.floor}.", scoring)
    order = [selection.pool.candidates[place.index].id for place in selection.arrangement.places]
    return Fate(pk, Stage.LIMIT, f"It came in place {order.index(pk) + 1}, past the limit.", scoring)


def _why_not_admitted(pk: UUID, narrowing: Narrowing) -> str:
    family = Family.objects.visible().filter(pk=pk, subject__in=narrowing.subject_ids).first()
    if family is None:
        return "The subjects asked for have no such memory."
    if (status := family.status_at(narrowing.at)) not in (Status.ACTIVE, Status.DISPUTED):
        return f"It is {status}."
    if pk in narrowing.excluded or (narrowing.within is not None and pk not in narrowing.within):
        return "The caller left it out."
    if family.kind not in narrowing.kinds:
        return f"Its kind, {family.kind}, was not asked for."
    if narrowing.types and family.type not in narrowing.types:
        return "Its type was not asked for."
    if any(family.scope.get(key, value) != value for key, value in narrowing.scope.items()):
        return "Its scope disagrees with the one asked for."
    return "It did not hold at that time." if family.kind == Kind.SEMANTIC else "It had not been said by then."
