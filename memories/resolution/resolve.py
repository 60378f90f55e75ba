"""Deciding what each candidate fact is, and committing the decision with its effects."""

from dataclasses import replace

from django.db.models import QuerySet

from memories.errors import JobError
from memories.extraction.findings import Reason
from memories.history.families import cite
from memories.jobs.lease import Lease
from memories.models import Candidate
from memories.resolution.apply import Outcome, admit, plan_of
from memories.resolution.assertion import Assertion
from memories.resolution.judge import Judgement, facts_version_of, judge
from memories.resolution.plan import takes_tentative
from memories.resolution.referent import referent_of
from memories.resolution.relations.relation import RelationClassifier
from memories.sql import fetch
from memories.vocabulary import Decision

# How often to judge again where the subject's facts change meanwhile, before the attempt counts as failed.
MAX_JUDGEMENTS = 3
_IS_UNDECIDED = "SELECT FROM memories_candidate WHERE subject_id = %(subject)s AND id = %(candidate)s AND decision = ''"


def resolve_candidates(lease: Lease, undecided: QuerySet[Candidate], classifier: RelationClassifier) -> None:
    while candidate := undecided.first():
        # Before a statement and not after one, or a job would often come back only to finish.
        if lease.has_stepped:
            lease.yield_to_others()
        _resolve(lease, candidate, classifier)


def _resolve(lease: Lease, candidate: Candidate, classifier: RelationClassifier) -> None:
    candidate.observation = lease.observation
    assertion = Assertion.of(candidate)
    for _ in range(MAX_JUDGEMENTS):
        version = facts_version_of(candidate.subject_id)
        assertion = replace(assertion, referent=referent_of(candidate))
        judgement = judge(assertion, lease.job.project.policy, classifier)
        candidate.entailment_passes += judgement.passes
        with lease.step():
            # A command to forget, or the job that stands in for a failing LLM, may have decided it meanwhile.
            if not fetch(_IS_UNDECIDED, {"subject": candidate.subject_id, "candidate": candidate.pk}):
                return
            if lease.subject.facts_version == judgement.facts_version == version:
                _commit(lease, candidate, judgement)
                return
    raise JobError("The subject's facts kept changing while a statement was compared with them")


def _commit(lease: Lease, candidate: Candidate, judgement: Judgement) -> None:
    plan = plan_of(judgement)
    if candidate.tentative and not takes_tentative(plan):
        candidate.decision, candidate.reason = Decision.REJECTED, Reason.NOT_LASTING
        candidate.value, candidate.side_values, candidate.question = "", {}, ""
        candidate.save()
        return
    outcome = admit(judgement, plan, lambda revision: cite(revision, lease.observation, candidate.part, candidate.span))
    record_outcome(candidate, judgement, outcome)


def record_outcome(candidate: Candidate, judgement: Judgement, outcome: Outcome) -> None:
    candidate.decision, candidate.reason = outcome.plan.verdict.decision, outcome.plan.verdict.reason
    candidate.family = outcome.family
    candidate.comparisons = [
        pairing.as_json() | {"effect": outcome.plan.effect_on(pairing)} for pairing in judgement.pairings
    ]
    candidate.save()
