"""The fourth step of a recall: apply the limit, and load the records."""

from itertools import islice

from retrieval.query.plan import SearchPlan
from retrieval.results.load import Chosen, load
from retrieval.results.profile import profile_attributes
from retrieval.results.standing import standing_facts
from retrieval.trace import Stage, Trace
from retrieval.types import Recalled, StableFacts


def collect_results(
    relevant: list[Chosen], plan: SearchPlan, trace: Trace, *, standing: bool
) -> tuple[list[Recalled], StableFacts]:
    """Returns the ranked memories and, with `standing`, the stable part of a block. One query loads both."""
    ranked = relevant[: plan.request.limit]
    trace.remaining |= {Stage.FLOOR: len(relevant), Stage.LIMIT: len(ranked)}
    with trace.timing(Stage.LOAD):
        always, rules = standing_facts(plan.filters, relevant) if standing else ([], [])
        attributes = profile_attributes(plan.filters) if standing else []
        profile = [Chosen(attribute.memory_id, attribute.revision, 0) for attribute in attributes]
        groups = (ranked, always, rules, profile)
        wanted = [one for group in groups for one in group]
        records = iter(load(wanted, plan.subjects, plan.query.terms, plan.filters.at))
        loaded = [list(islice(records, len(group))) for group in groups]
    memories, facts, standing_rules = (list(filter(None, group)) for group in loaded[:3])
    keyed = [fact for group in loaded[1:] for fact in group if fact and fact.key]

    def holds_here(fact: Recalled) -> bool:
        """A narrower scope's value for a key hides the wider one's, in whichever section either is."""
        alike = (other for other in keyed if (other.subject, other.speaker) == (fact.subject, fact.speaker))
        return not any(other.key == fact.key and other.scope.items() > fact.scope.items() for other in alike)

    described = [(one, fact) for one, fact in zip(attributes, loaded[3], strict=True) if fact and holds_here(fact)]
    return memories, StableFacts(facts, list(filter(holds_here, standing_rules)), described)
