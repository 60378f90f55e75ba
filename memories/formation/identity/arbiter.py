"""A second opinion from the LLM, where one is set, on the pairs that the model left unsure."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from pydantic import BaseModel

from memories.formation.identity.compare import Comparison, Relation
from memories.formation.identity.conflicts import Ground
from memories.inference.llm import BadReply, Llm
from memories.vocabulary import Cue

INSTRUCTIONS = """\
Each pair holds two statements from one source, an earlier and a later. Say what the later is to the earlier:
- same: the same claim.
- weaker: it follows from the earlier, and says less.
- refines: it implies the earlier and adds detail, or it adds a condition or a requirement to the same rule.
- replaces: the earlier was true, or was the rule, and the later takes its place.
- corrects: it says that the earlier was never true.
- conflicts: they cannot both hold, and nothing says which does.
- unrelated: both can be true at once.
Retiring a true statement is the worst error: when in doubt, answer unrelated or conflicts.
Give one relation for each pair, in order."""


class Opinion(StrEnum):
    SAME = "same"
    WEAKER = "weaker"
    REFINES = "refines"
    REPLACES = "replaces"
    CORRECTS = "corrects"
    CONFLICTS = "conflicts"
    UNRELATED = "unrelated"


class Relations(BaseModel, extra="forbid"):
    relations: list[Opinion]


_MEANINGS = {
    Opinion.SAME: (Relation.SAME, Cue.NONE),
    Opinion.WEAKER: (Relation.WEAKER, Cue.NONE),
    Opinion.REFINES: (Relation.RICHER, Cue.NONE),
    Opinion.REPLACES: (Relation.CONFLICT, Cue.CHANGE),
    Opinion.CORRECTS: (Relation.CONFLICT, Cue.CORRECTION),
    Opinion.CONFLICTS: (Relation.CONFLICT, Cue.NONE),
    Opinion.UNRELATED: (Relation.APART, Cue.NONE),
}


def ask_about(pairs: Sequence[tuple[str, str]], llm: Llm) -> list[Opinion]:
    data = {"pairs": [{"earlier": earlier, "later": later} for earlier, later in pairs]}
    opinions = llm.ask(INSTRUCTIONS, data, Relations).relations
    if len(opinions) != len(pairs):
        raise BadReply("The LLM did not give one relation for each pair of statements.")
    return opinions


def overrule(comparison: Comparison, opinion: Opinion) -> tuple[Comparison, Cue]:
    relation, cue = _MEANINGS[opinion]
    return replace(comparison, relation=relation, ground=Ground.LLM, sure=True), cue
