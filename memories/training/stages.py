"""Which messages the extractor sees in an epoch of each stage of its training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from memories.extraction.local.labels import Act
from memories.training.augment import bare_facts, vary_messages
from memories.training.examples import LabelledMessage, Pair
from memories.vocabulary import FactType

Stage = Callable[[Random], list[LabelledMessage]]

BARE_FACT_SHARE = 0.15
RETORT_CHARS, GAME_REPEATS = 16, 4


@dataclass(frozen=True)
class Curriculum:
    ordinary: Sequence[LabelledMessage]
    hard: Sequence[LabelledMessage]
    everyday: Sequence[LabelledMessage]
    pairs: Sequence[Pair]

    def first(self, random: Random) -> list[LabelledMessage]:
        facts = bare_facts(self.pairs, int(BARE_FACT_SHARE * len(self.ordinary)), random)
        return [*vary_messages(self.ordinary, random), *facts]

    def second(self, random: Random) -> list[LabelledMessage]:
        """Most hard messages only look like commands, and alone would teach the model to obey none."""
        ordinary = self._replayable()
        commands = [one for one in ordinary if one.act in (Act.RETRACT, Act.FORGET)]
        return vary_messages([*self.hard, *commands, *_sample(ordinary, 0.33, random)], random)

    def third(self, random: Random) -> list[LabelledMessage]:
        """The second stage has few pasted texts, games and rules, and the model unlearns them."""
        ordinary = self._replayable()
        rare = [one for one in ordinary if one.act not in (Act.PLAIN, Act.ANSWER) or _is_of_a_team(one)]
        in_a_game = [one for one in self.hard if one.context.opener]
        # Such as "that's wrong", which is no command.
        retorts = [one for one in self.hard if one.context.previous and not one.spans and len(one.text) <= RETORT_CHARS]
        replayed = _sample(self.hard, 0.25, random) + _sample(ordinary, 0.25, random)
        return vary_messages([*self.everyday, *rare, *in_a_game * GAME_REPEATS, *retorts, *replayed], random)

    def _replayable(self) -> list[LabelledMessage]:
        return [replace(one, lacks_side_values=True) for one in self.ordinary]


def _sample(messages: Sequence[LabelledMessage], share: float, random: Random) -> list[LabelledMessage]:
    return random.sample(messages, int(share * len(messages)))


def _is_of_a_team(message: LabelledMessage) -> bool:
    return message.context.document or any(one.type in (FactType.RULE, FactType.PROCEDURE) for one in message.spans)
