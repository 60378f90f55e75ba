"""What one request shows the LLM of a batch's turns, and how to show it less."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memories.extraction.batches import CONTEXT_CHARS
from memories.extraction.findings import Turn
from memories.extraction.llm.reply import MAX_FACTS
from memories.inference.llm.splitting import halves
from memories.text.sentences import split_sentences
from memories.text.spans import Span
from memories.text.tokens import count_tokens
from memories.vocabulary import Role

# A question and what led to it.
LEAST_CONTEXT_TURNS = 2
# A text that is no longer than this is not cut.
SHORTEST_CUT_CHARS = 200
# A word and its comma, as in a list of things that somebody likes.
LEAST_TOKENS_A_FACT = 2
FACTS_IN_A_SHORT_ANSWER = 3


@dataclass(frozen=True)
class Excerpt:
    turns: Sequence[Turn]
    # The numbers of the turns that are shown, and of those among them to take facts from.
    shown: Sequence[int]
    read: Sequence[int]
    # Where only a stretch of the one turn is read.
    stretch: Span | None = None

    @property
    def messages(self) -> list[dict[str, object]]:
        return [message for number in self.shown if (message := self._message(number))["text"]]

    @property
    def most_facts(self) -> int:
        tokens = sum(count_tokens(self.span_of(number).of(self.turns[number].text)) for number in self.read)
        return min(max(tokens // LEAST_TOKENS_A_FACT, FACTS_IN_A_SHORT_ANSWER), MAX_FACTS)

    def span_of(self, number: int) -> Span:
        return self.stretch if self.stretch and number in self.read else Span(0, len(self.turns[number].text))

    def smaller(self) -> list["Excerpt"]:
        """Fewer turns, then less of what came before, then half of the text, and at last the text alone."""
        if len(self.read) > 1:
            return [self._of(half, LEAST_CONTEXT_TURNS) for half in halves(self.read)]
        if (near := self._of(self.read, LEAST_CONTEXT_TURNS)).shown != self.shown:
            return [near]
        alone, whole = self._of(self.read, 0), self.span_of(self.read[0])
        if whole.end - whole.start > SHORTEST_CUT_CHARS:
            cut = whole.start + _middle(whole.of(self.turns[self.read[0]].text))
            return [replace(self, stretch=Span(whole.start, cut)), replace(alone, stretch=Span(cut, whole.end))]
        return [alone] if alone.shown != self.shown else []

    def _of(self, read: Sequence[int], context_turns: int) -> "Excerpt":
        first = max(0, self.shown.index(read[0]) - context_turns)
        return replace(self, shown=self.shown[first : self.shown.index(read[-1]) + 1], read=read)

    def _message(self, number: int) -> dict[str, object]:
        turn, is_read = self.turns[number], number in self.read
        text = self.span_of(number).of(turn.text) if is_read else turn.text[-CONTEXT_CHARS:].strip()
        message: dict[str, object] = {"number": number, "role": turn.role or "document", "text": text}
        is_earlier = turn.is_context or (number < self.read[0] and turn.may_state_facts)
        return message | ({"speaker": turn.speaker} if turn.speaker else {}) | ({"earlier": True} if is_earlier else {})


def excerpt_of(turns: Sequence[Turn]) -> Excerpt:
    """All that the LLM may see, which is neither a system prompt nor a tool's output."""
    shown = [number for number, turn in enumerate(turns) if turn.role not in (Role.SYSTEM, Role.TOOL)]
    return Excerpt(turns, shown, [number for number in shown if turns[number].may_state_facts])


def _middle(text: str) -> int:
    """The start of the sentence that is nearest to the middle."""
    starts = [sentence.start for sentence in split_sentences(text)[1:]]
    return min(starts, key=lambda start: abs(2 * start - len(text)), default=len(text) // 2)
