"""The last step of a recall: fill in the trace for `explain` and `why_not`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from uuid import UUID

from memories.models import Family
from memories.policy.ranking import RankingPolicy, Weights
from memories.search.criteria import metadata_matches
from memories.search.scan import Filters
from memories.vocabulary import Kind, Status
from retrieval.query.plan import SearchPlan
from retrieval.results.selection import Selection
from retrieval.trace import Fate, Scoring, Stage, Trace

RETURNED = "It was returned."


def explain(selection: Selection | None, plan: SearchPlan, returned: Sequence[UUID], trace: Trace) -> None:
    request, filters, policy = plan.request, plan.filters, plan.policy
    if request.explain and selection:
        scorings = _scorings(selection, policy.weights)
        trace.scores = [scorings[pk] for pk in returned]
    if request.why_not and not trace.reading.needs_memory:
        trace.why_not = Fate(request.why_not, Stage.UNDERSTAND, "The query needs no memory.")
    elif request.why_not:
        trace.why_not = _why_not(request.why_not, filters, selection, returned, policy)


def explain_block(trace: Trace, in_block: Collection[UUID]) -> None:
    """Correct `why_not` for a block, which leaves out some of what was found and adds the standing facts."""
    if (fate := trace.why_not) is None:
        return
    if fate.id in in_block:
        trace.why_not = replace(fate, stage=None, reason=RETURNED)
    elif fate.stage is None:
        reason = "The block had no room for it, or says the same already."
        trace.why_not = replace(fate, stage=Stage.BLOCK, reason=reason)


def _scorings(selection: Selection, weights: Weights) -> dict[UUID, Scoring]:
    """Each candidate's score by signal. One that replaced another result may have inherited a higher score."""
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


def _why_not(
    pk: UUID, filters: Filters, selection: Selection | None, returned: Collection[UUID], policy: RankingPolicy
) -> Fate:
    if selection is None or selection.scanned.row_of(pk.bytes) is None:
        return Fate(pk, Stage.NARROW, _why_filtered_out(pk, filters))
    scoring = _scorings(selection, policy.weights).get(pk)
    if scoring is None:
        return Fate(pk, Stage.CANDIDATES, f"It is not among the {len(selection.pool.candidates)} best matches.")
    if pk in returned:
        return Fate(pk, None, RETURNED, scoring)
    if reason := selection.arrangement.folded.get(pk):
        return Fate(pk, Stage.DIVERSIFY, f"{reason}.", scoring)
    if scoring.score < policy.floor:
        return Fate(pk, Stage.FLOOR, f"Its score is below the floor of {policy.floor}.", scoring)
    order = [selection.pool.candidates[place.index].id for place in selection.arrangement.places]
    return Fate(pk, Stage.LIMIT, f"It came in place {order.index(pk) + 1}, past the limit.", scoring)


def _why_filtered_out(pk: UUID, filters: Filters) -> str:
    family = Family.objects.visible().filter(pk=pk, subject__in=filters.subject_ids).first()
    if family is None:
        return "The subjects asked for have no such memory."
    if (status := family.status_at(filters.at)) not in (Status.ACTIVE, Status.DISPUTED):
        return f"It is {status}."
    if pk in filters.excluded or (filters.within is not None and pk not in filters.within):
        return "The caller left it out."
    if family.kind not in filters.kinds:
        return f"Its kind, {family.kind}, was not asked for."
    if filters.types and family.type not in filters.types:
        return "Its type was not asked for."
    if any(family.scope.get(key, value) != value for key, value in filters.scope.items()):
        return "Its scope disagrees with the one asked for."
    itself, criteria = Family.objects.filter(pk=pk, subject=family.subject_id), filters.criteria
    if not itself.filter(metadata_matches(criteria.metadata)).exists():
        return "Its metadata does not match."
    if not itself.filter(criteria.condition()).exists():
        return "It was not observed in the period asked for."
    return "It did not hold at that time." if family.kind == Kind.SEMANTIC else "It had not been said by then."
