"""Undoes a statement's effect on the facts, when its speaker says that it was never true."""

from memories.history.families import record_transition
from memories.history.revising import close_overtaken_reviews, reassess, restate, take_labels_of
from memories.models import Candidate, Family, Revision
from memories.timeline import Period, timeline
from memories.vocabulary import Decision

REASON = "Its speaker took it back."


def retract(statement: Candidate, *, actor: str) -> None:
    """Under the subject's lock. A fact that was known before the statement's message, or said again since, stays."""
    if statement.family_id is None:
        return
    family = (
        Family.objects.visible().filter(pk=statement.family_id, merged_into=None, edited=False, pinned=False).first()
    )
    if family is None:
        return
    revisions = list(family.revisions.prefetch_related("evidence"))
    said = [revision for revision in revisions if _rests_only_on(statement, revision)]
    if not said:
        return

    without = timeline(revision for revision in revisions if revision not in said)
    # Another statement of the same message may have been retracted from this family already.
    if wrong := [
        period for period in timeline(revisions) if period.revision in said and period.revision.actor != actor
    ]:
        for period in wrong:
            if earlier := [other.revision for other in without if other.start <= period.start]:
                _correct(period, earlier[-1], actor)
            else:
                # With nothing to fall back on, it holds for no time at all. Said again later, it holds from then.
                _correct(period, period.revision, actor, valid_until=period.start)
        close_overtaken_reviews(family, actor=actor)
        record_transition(family, "retracted", actor=actor, reason=REASON)
        reassess(family)
        Family.objects.filter(doubted_by=family).update(doubted_by=None)
    restore_ended_facts(statement, actor)


def _rests_only_on(statement: Candidate, revision: Revision) -> bool:
    places = {(row.observation_id, row.part) for row in revision.evidence.all()}
    return places == {(statement.observation_id, statement.part)}


def restore_ended_facts(statement: Candidate, actor: str) -> None:
    """The other facts that the statement ended hold again."""
    ended = [compared["memory_id"] for compared in statement.comparisons if compared.get("effect") == "ended"]
    for family in Family.objects.visible().filter(pk__in=ended, current_revision__decision=Decision.SUPERSESSION):
        ending = family.current_revision
        if before := family.revisions.filter(number=ending.corrects or 0).first():
            ending.family = family
            _correct(Period(ending, family.valid_from, family.valid_until), before, actor)
            reassess(family)


def _correct(period: Period, right: Revision, actor: str, **changes: object) -> None:
    wrong = period.revision
    fields = {"valid_from": period.start, "said_at": wrong.said_at, "position": wrong.position} | changes
    take_labels_of(right, wrong.family)
    restate(right, wrong.family, Decision.REVISION, REASON, evidence=None, actor=actor, corrects=wrong.number, **fields)
