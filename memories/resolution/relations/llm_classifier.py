"""Relations by an LLM, where one is set. Only pairs that are plainly harmless are not put to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from pydantic import BaseModel, Field, JsonValue
from pydantic.json_schema import SkipJsonSchema

from memories.inference.llm.client import Llm
from memories.inference.llm.failures import BadReply, TooLong
from memories.inference.llm.splitting import ask_in_parts, halves
from memories.resolution.relations.relation import FactPair, Label, Relation, RelationClassifier

# From this probability, a request would cost more than it could correct.
LOCALLY_SURE_FROM = 0.95
INSTRUCTIONS = """\
Each pair holds two statements from one source, an earlier and a later. Say what the later is to the earlier:
- same: the same claim.
- weaker: it follows from the earlier, and says less.
- refines: it implies the earlier and adds detail, or it adds a condition or a requirement to the same rule.
- replaces: the earlier was true, or was the rule, and the later takes its place.
- ends: it says that the earlier is over, and puts nothing in its place.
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
    ENDS = "ends"
    CORRECTS = "corrects"
    CONFLICTS = "conflicts"
    UNRELATED = "unrelated"

    @property
    def label(self) -> Label:
        return {Opinion.WEAKER: Label.SAME, Opinion.UNRELATED: Label.BOTH}.get(self) or Label(self)


class Relations(BaseModel, extra="forbid"):
    relations: list[Annotated[Opinion | SkipJsonSchema[JsonValue], Field(union_mode="left_to_right")]]


@dataclass(frozen=True)
class LlmClassifier:
    """The local model's relation stands for a pair on which the LLM can give no opinion."""

    llm: Llm
    local: RelationClassifier

    def classify(self, pairs: Sequence[FactPair]) -> list[Relation]:
        relations = self.local.classify(pairs)
        unsure: Sequence[int] = [number for number, relation in enumerate(relations) if not _is_sure(relation)]
        if not unsure:
            return relations
        for numbers, opinions in ask_in_parts(lambda some: self._ask([pairs[one] for one in some]), unsure, halves):
            for number, opinion in zip(numbers, opinions or (), strict=False):
                if isinstance(opinion, Opinion):
                    relations[number] = Relation({opinion.label: 1}, relations[number].passes, by_llm=True)
        return relations

    def _ask(self, pairs: Sequence[FactPair]) -> Sequence[object]:
        data = {"pairs": [{"earlier": pair.earlier, "later": pair.later} for pair in pairs]}
        try:
            opinions = self.llm.ask(INSTRUCTIONS, data, Relations, range(len(pairs), len(pairs) + 1)).relations
        except TooLong:
            if len(pairs) > 1:
                raise
            return []
        if len(opinions) != len(pairs):
            raise BadReply("The LLM did not give one relation for each pair of statements.")
        return opinions


def _is_sure(relation: Relation) -> bool:
    """Whatever would retire or dispute a fact is always worth a second opinion."""
    return any(relation.chance_of(label) >= LOCALLY_SURE_FROM for label in (Label.BOTH, Label.SAME, Label.REFINES))
