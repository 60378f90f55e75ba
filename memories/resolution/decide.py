"""The seven decisions, as one pure function. A reason never quotes what is remembered."""

from dataclasses import dataclass

from memories.resolution.compare import Ground, Match
from memories.vocabulary import Decision

_FINDERS = {
    Ground.TEXT: "It gives another value in the words of a known fact",
    Ground.KEY: "It gives another value for the same key",
    Ground.TOPIC: "It gives another value on a topic that has one at a time",
    Ground.STEPS: "It is another version of a known procedure",
    Ground.MODEL: "The model finds that it and a known fact cannot both be true",
    Ground.LLM: "The LLM judged that it and a known fact cannot both be true",
}


@dataclass(frozen=True, slots=True)
class KnownFact:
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


def decide(match: Match, ground: Ground, known: KnownFact) -> Verdict:
    """What a statement does to one known fact."""
    match match:
        case Match.APART:
            return UNRELATED
        case Match.SAME | Match.WEAKER if known.same_session:
            return Verdict(Decision.DUPLICATE, "It was said already in this session.")
        case Match.SAME:
            return Verdict(Decision.REINFORCEMENT, "It makes the same claim as a known fact.")
        case Match.WEAKER:
            return Verdict(Decision.REINFORCEMENT, "It follows from a known fact that says more.")
        case Match.RICHER if known.pinned or known.edited:
            return Verdict(Decision.NEW, "It adds detail to a fact whose wording an operator has fixed: both are kept.")
        case Match.RICHER if known.outranks:
            return Verdict(Decision.NEW, "It adds detail to a known fact, but may not say all of it: both are kept.")
        case Match.RICHER:
            return Verdict(Decision.REFINEMENT, "It implies a known fact and adds detail.")
        case Match.UNSURE if known.safety and not known.outranks:
            return Verdict(Decision.CONTRADICTION, "It may conflict with a safety fact, so a person must look at both.")
        case Match.UNSURE:
            return Verdict(Decision.NEW, "It may have replaced a known fact, or both may hold: both are kept.")
        case Match.REPLACES | Match.ENDS | Match.CORRECTS | Match.CONFLICT:
            decision, because = _resolve_conflict(match, ground, known)
            return Verdict(decision, f"{_FINDERS[ground]}, {because}.")


def _resolve_conflict(match: Match, ground: Ground, known: KnownFact) -> tuple[Decision, str]:
    if known.pinned:
        return Decision.CONTRADICTION, "and only a person may overrule a pinned fact"
    if known.edited:
        return Decision.CONTRADICTION, "and only a person may overrule an operator's edit"
    if known.safety and ground is Ground.KEY:
        return Decision.CONTRADICTION, "and only a person may overrule a safety fact"
    if known.outranks:
        return Decision.CONTRADICTION, "and a derived memory replaces nothing that was said at first hand"
    if match is Match.CORRECTS:
        return Decision.REVISION, "and the later statement corrects the earlier"
    if ground in (Ground.KEY, Ground.TOPIC):
        return Decision.SUPERSESSION, "and the later value holds"
    if match is Match.CONFLICT:
        return Decision.CONTRADICTION, "and nothing says which is right"
    return Decision.SUPERSESSION, "and the later statement says that something changed"
