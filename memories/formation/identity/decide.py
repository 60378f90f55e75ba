"""The seven decisions, as one pure function. A reason never quotes what is remembered."""

from dataclasses import dataclass

from memories.formation.identity.compare import Comparison, Relation
from memories.formation.identity.conflicts import Ground
from memories.vocabulary import Cue, Decision

_GROUNDS = {
    Ground.VALUE: "It gives another value for something that has one at a time",
    Ground.FIGURE: "It says the same as a known fact with another number or day",
    Ground.DENIAL: "It and a known fact deny each other",
    Ground.ENDED: "It and a known fact disagree on whether something still goes on",
    Ground.ALTERNATIVE: "It names an alternative that rules out a known fact",
    Ground.MODEL: "The entailment model finds, both ways, that it and a known fact cannot both be true",
    Ground.KEY: "It gives another value for the same key",
    Ground.LLM: "The LLM judged that it and a known fact cannot both be true",
}


@dataclass(frozen=True, slots=True)
class Standing:
    """What matters about the known fact, besides its words."""

    pinned: bool = False
    edited: bool = False
    safety: bool = False
    same_session: bool = False
    # It was said at first hand, and the statement was only derived.
    outranks: bool = False


@dataclass(frozen=True, slots=True)
class Verdict:
    decision: Decision
    reason: str


UNRELATED = Verdict(Decision.NEW, "Nothing known says the same or rules it out.")


def decide(comparison: Comparison, cue: Cue, known: Standing) -> Verdict:
    """What a statement with this cue does to one known fact."""
    match comparison.relation:
        case Relation.APART:
            return UNRELATED
        case Relation.SAME | Relation.WEAKER if known.same_session:
            return Verdict(Decision.DUPLICATE, "It was said already in this session.")
        case Relation.SAME:
            return Verdict(Decision.REINFORCEMENT, "It makes the same claim as a known fact.")
        case Relation.WEAKER:
            return Verdict(Decision.REINFORCEMENT, "It follows from a known fact that says more.")
        case Relation.RICHER if known.pinned or known.edited:
            return Verdict(Decision.NEW, "It adds detail to a fact whose wording an operator has fixed: both are kept.")
        case Relation.RICHER if known.outranks or (known.safety and (comparison.drops_words or cue is Cue.CHANGE)):
            return Verdict(Decision.NEW, "It adds detail to a known fact, but may not say all of it: both are kept.")
        case Relation.RICHER:
            return Verdict(Decision.REFINEMENT, "It implies a known fact and adds detail.")
        case Relation.CONFLICT:
            decision, because = _settle_conflict(comparison, cue, known)
            return Verdict(decision, f"{_GROUNDS[comparison.ground or Ground.ALTERNATIVE]}, {because}.")


def _settle_conflict(comparison: Comparison, cue: Cue, known: Standing) -> tuple[Decision, str]:
    if known.pinned:
        return Decision.CONTRADICTION, "and only a person may overrule a pinned fact"
    if known.edited:
        return Decision.CONTRADICTION, "and only a person may overrule an operator's edit"
    if known.safety:
        return Decision.CONTRADICTION, "and only a person may overrule a safety fact"
    if known.outranks:
        return Decision.CONTRADICTION, "and a derived memory replaces nothing that was said at first hand"
    if not comparison.sure:
        return Decision.CONTRADICTION, "but not so surely that the known fact could be retired"
    if cue is Cue.CORRECTION:
        return Decision.REVISION, "and the later statement corrects the earlier"
    if comparison.ground is Ground.KEY:
        return Decision.SUPERSESSION, "and the later value holds"
    if cue is Cue.CHANGE:
        return Decision.SUPERSESSION, "and the later statement says that something changed"
    return Decision.CONTRADICTION, "and nothing says which is right"
