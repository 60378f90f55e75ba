"""Carry out a judgement. The caller holds the subject's lock, and has checked that the facts are as they were."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from memories.history.describe import describe
from memories.history.families import add_revision, copy_evidence, record_transition, start_families, unarchive
from memories.history.revising import absorb, close_overtaken_reviews, open_review, reassess, restate, stronger_type
from memories.knowledge.entities import attach, attach_organisations
from memories.models import Family, Review, Revision
from memories.models.review import ReviewAction
from memories.models.revision import SYSTEM
from memories.resolution.assertion import Assertion
from memories.resolution.compare import Match
from memories.resolution.decide import Verdict
from memories.resolution.judge import Judgement
from memories.resolution.pairing import Pairing
from memories.resolution.plan import REPEATS, RETIRES, Plan, plan_for
from memories.resolution.slots import put_in_order
from memories.vocabulary import Cue, Decision, FactType, Kind, Topic

# Copies that race each other arrive a little out of order. That is no reason for a revision.
WORTH_BACKDATING = timedelta(hours=1)

Cite = Callable[[Revision], object]


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    family: Family
    # The revision that cites the statement.
    revision: Revision


def plan_of(judgement: Judgement) -> Plan:
    assertion = judgement.assertion
    forgotten = [pairing.family for pairing in judgement.pairings if pairing.family.forgotten_at]
    dismissed = Review.objects.filter(rival__in=forgotten, action=ReviewAction.KEEP_EXISTING)
    return plan_for(
        judgement.pairings,
        keyed=bool(assertion.key),
        derived=assertion.derived,
        dismissed=set(dismissed.values_list("rival", flat=True)),
    )


def admit(judgement: Judgement, plan: Plan, cite: Cite) -> Outcome:
    """`cite` adds the statement's evidence to a revision."""
    assertion = judgement.assertion
    revision = _join(judgement, plan.home, cite) if plan.home else _start(judgement, plan.verdict, cite)
    family = revision.family
    family.last_seen_at = max(family.last_seen_at, assertion.said_at)
    family.key = family.key or assertion.key
    family.topic, family.about = family.topic or assertion.topic, family.about or assertion.about
    if plan.home:
        if family.speaker != assertion.speaker:
            family.speaker = ""
        if assertion.topic and assertion.topic not in list(Topic):
            family.topic = assertion.topic
        if family.doubted_by and family.doubted_by.last_seen_at <= assertion.said_at:
            family.doubted_by = None
        is_newest = not plan.home.late and plan.verdict.decision not in REPEATS
        family.type = _type_after(family, assertion, is_newest)
    _note_what_it_is_about(family, assertion, plan)
    if assertion.key:
        put_in_order(family)
    _affect_others(plan, revision)
    reassess(family, is_new=plan.home is None)
    return Outcome(plan, family, revision)


def _note_what_it_is_about(family: Family, assertion: Assertion, plan: Plan) -> None:
    """A fact is about what its newest text is about: "I'm single now" is no longer about the boyfriend."""
    is_newest = not plan.home or not (plan.home.late or plan.verdict.decision in REPEATS)
    referent = assertion.referent
    if is_newest and assertion.about and not assertion.tentative:
        family.about, family.entity = assertion.about, None
        if {family.topic, assertion.topic} <= set(Topic) and assertion.topic != Topic.OTHER and not family.edited:
            family.topic = assertion.topic
    if referent and (family.entity_id in referent.entities or (is_newest and not assertion.tentative)):
        attach(family, referent)
        # They are saved again later, and their entity may just have been merged away.
        for pairing in (*plan.ends, *plan.absorbs):
            pairing.family.refresh_from_db(fields=["entity"])
    if not assertion.derived:
        values = {**assertion.side_values, assertion.topic: assertion.value}
        attach_organisations(family, assertion.text, values.get(Topic.EMPLOYER, ""))


def _start(judgement: Judgement, verdict: Verdict, cite: Cite) -> Revision:
    assertion = judgement.assertion
    family = Family(
        subject_id=assertion.subject_id,
        kind=Kind.SEMANTIC,
        type=assertion.type,
        key=assertion.key,
        speaker=assertion.speaker,
        session=assertion.session,
        scope=assertion.scope,
        metadata=assertion.metadata,
        edited=assertion.by_operator,
        derived=assertion.derived,
    )
    revision = _draft(assertion, family, verdict)
    revision.number = 1
    start_families([revision], [judgement.indexable])
    cite(revision)
    return revision


def _join(judgement: Judgement, home: Pairing, cite: Cite) -> Revision:
    family = home.family
    if family.archived_at and not family.forgotten_at:
        unarchive(family)
        record_transition(family, "restored", actor=SYSTEM, reason="It came up again.")
    if home.verdict.decision in REPEATS:
        revision = _repeat(judgement.assertion, home)
        cite(revision)
        return revision

    revision = add_revision(_next_to(judgement.assertion, home), judgement.indexable)
    cite(revision)
    if not home.late:
        family.metadata = judgement.assertion.metadata or family.metadata
    elif home.verdict.decision is Decision.REFINEMENT:
        copy_evidence(home.revision.evidence.all(), revision)
    elif home.verdict.decision is Decision.REVISION:
        # Its correction came first, and revisions are immutable: the correction is made again.
        restate(home.revision, family, Decision.REVISION, home.verdict.reason, corrects=revision.number)
    return revision


def _repeat(assertion: Assertion, home: Pairing) -> Revision:
    """The revision that a repeat is evidence for: the known one, unless the repeat says more of when it holds."""
    known, decision = home.revision, home.verdict.decision
    if known.valid_until and known.valid_until <= assertion.valid_from and not assertion.key:
        return restate(assertion.draft(), home.family, decision, "It was said again after it had ended.", evidence=())
    if home.match is not Match.SAME:
        return known
    if home.late:
        if assertion.valid_from + WORTH_BACKDATING > home.period.start:
            return known
        reason = "It was already so at an earlier time."
        earlier = {"valid_from": assertion.valid_from, "said_at": assertion.said_at, "position": assertion.position}
        return restate(known, home.family, decision, reason, evidence=None, corrects=known.number, **earlier)
    if assertion.valid_until and assertion.valid_until != known.valid_until and not home.known.pinned:
        reason = "It was said again with another end."
        return restate(known, home.family, decision, reason, corrects=known.number, valid_until=assertion.valid_until)
    return known


def _next_to(assertion: Assertion, home: Pairing) -> Revision:
    """A new revision, dated so that the timeline puts it on the right side of the known one."""
    revision, decision = _draft(assertion, home.family, home.verdict), home.verdict.decision
    # Where the two models do not agree that it only ends something, it may name a new medicine, which must not lapse.
    revision.ends = home.match is Match.ENDS and assertion.cue is Cue.ENDING and not home.late
    if revision.ends and home.known.safety:
        days = home.family.subject.project.policy.identity.ended_safety_days
        revision.valid_until = assertion.said_at + timedelta(days=days)
    # A correction inherits an end. A medicine that was not stopped after all must not lapse with the notice.
    if decision is (Decision.REFINEMENT if home.late else Decision.REVISION) and not home.revision.ends:
        revision.corrects = home.revision.number
        revision.valid_until = revision.valid_until or home.revision.valid_until
    if decision is Decision.REVISION and not home.late:
        revision.valid_from = max(revision.valid_from, home.period.start)
    elif not (assertion.key or assertion.dated):
        if home.late:
            revision.valid_from = min(revision.valid_from, home.period.start)
        elif revision.valid_from <= max(home.period.start, home.family.last_seen_at):
            revision.valid_from = max(assertion.said_at, revision.valid_from, home.period.start)
        # The flag breaks a tie between statements of one moment, whoever found the change.
        revision.stated_change |= decision is Decision.SUPERSESSION and not home.late
    return revision


def _draft(assertion: Assertion, family: Family, verdict: Verdict) -> Revision:
    revision = assertion.draft()
    revision.family, revision.decision, revision.reason = family, verdict.decision, verdict.reason
    return describe(revision)


def _type_after(family: Family, assertion: Assertion, is_newest: bool) -> str:
    if not (is_newest and assertion.type):
        return stronger_type(family.type, assertion.type) if assertion.type == FactType.SAFETY else family.type
    # A key's new value brings its own lifetime.
    return (
        assertion.type
        if assertion.key and family.type != FactType.SAFETY
        else stronger_type(assertion.type, family.type)
    )


def _affect_others(plan: Plan, revision: Revision) -> None:
    family = revision.family
    if plan.home and plan.verdict.decision in RETIRES and not plan.home.late:
        close_overtaken_reviews(family, except_with=[pairing.family.pk for pairing in plan.disputes])
    for pairing in plan.ends:
        _end(pairing, revision)
    for pairing in plan.absorbs:
        absorb(pairing.family, revision, actor=SYSTEM, reason="A later statement showed that it replaces another fact.")
    for pairing in plan.doubts:
        if pairing.late:
            family.doubted_by = pairing.family
        elif pairing.family.last_seen_at <= revision.said_at:
            Family.objects.filter(pk=pairing.family.pk).update(doubted_by=family)
    for pairing in plan.disputes:
        open_review(pairing.family, family, pairing.verdict.reason)


def _end(pairing: Pairing, successor: Revision) -> None:
    """One statement is one family's revision. Any other fact that it retires is given an end instead."""
    known, start, verdict = pairing.revision, pairing.period.start, pairing.verdict
    end = start if verdict.decision is Decision.REVISION else max(start, successor.valid_from)
    # It keeps its own evidence, so that deleting its words reaches it. `said_at` ties it to what ended it.
    closing = {"corrects": known.number, "valid_until": end, "said_at": successor.said_at}
    restate(known, pairing.family, Decision.SUPERSESSION, verdict.reason, evidence=None, **closing)
    close_overtaken_reviews(pairing.family)
    reassess(pairing.family)
