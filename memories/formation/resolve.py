"""Decide what one candidate fact is, and commit the decision with its effects."""

from memories.families import cite
from memories.formation.admit import Outcome, admit
from memories.formation.identity.assertion import Assertion
from memories.formation.identity.judge import Judgement, judge
from memories.inference.llm import get_llm
from memories.jobs.lease import Again, Lease
from memories.models import Candidate

# How often to look again where the subject's facts change meanwhile, before giving the worker to others.
LOOKS = 3


def resolve_candidate(lease: Lease, candidate: Candidate) -> None:
    observation = candidate.observation = lease.observation
    assertion = Assertion.of(candidate)
    passes = 0
    for _ in range(LOOKS):
        judgement = judge(assertion, lease.job.project.policy, get_llm(lease.record_usage))
        passes += judgement.passes
        with lease.step():
            if lease.subject.facts_version == judgement.facts_version:
                outcome = admit(judgement, lambda revision: cite(revision, observation, candidate.part, candidate.span))
                record_outcome(candidate, judgement, outcome, passes)
                return
    raise Again


def record_outcome(candidate: Candidate, judgement: Judgement, outcome: Outcome, passes: int) -> None:
    candidate.decision, candidate.reason = outcome.plan.verdict.decision, outcome.plan.verdict.reason
    candidate.family, candidate.cue = outcome.family, judgement.assertion.cue
    candidate.comparisons = [
        pairing.as_json() | {"effect": outcome.plan.effect_on(pairing)} for pairing in judgement.pairings
    ]
    candidate.entailment_passes = passes
    candidate.save()
