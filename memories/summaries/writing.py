"""Writes a session's summary: its key sentences, or an LLM's summary of them."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel

from memories.inference.llm.client import Llm
from memories.inference.llm.failures import BadReply
from memories.inference.llm.splitting import ask_in_parts
from memories.text.credentials.mask import mask_credentials
from memories.text.script import Language, language_of
from memories.text.sentences import split_sentences
from memories.text.spans import Span
from memories.text.speech import is_filler, is_question
from memories.text.terms import terms
from memories.text.tokens import count_tokens
from memories.vocabulary import Role

SHARE = 0.1
MAX_TOKENS = 800
LLM_INPUT_TOKENS = 5000
# An LLM counts its own words badly. Past this multiple of the target, its last sentences are dropped.
LLM_OVERRUN = 1.5
# High enough that a sentence which gave a fact goes before almost any other.
FACT_WEIGHT = 20.0
# A sentence with fewer terms is a greeting or an exclamation.
MIN_TERMS = 3
OTHERS_WEIGHT = 0.4
QUESTION_WEIGHT = 0.6
ROLE_NAMES = {
    Language.EN: {Role.USER: "User: ", Role.ASSISTANT: "Assistant: "},
    Language.ZH: {Role.USER: "用户：", Role.ASSISTANT: "助手："},
}
INSTRUCTIONS = """\
Summarise this conversation for an assistant that will continue it: who said what, what was decided and what is still
open. Add nothing. Write in the conversation's own language, in at most `max_tokens` tokens."""


class Summary(BaseModel):
    summary: str


@dataclass(frozen=True, slots=True)
class Sentence:
    """One sentence of a session. `span` lies in the message; `source` numbers the episode that holds it."""

    source: int
    span: Span
    text: str
    role: Role
    speaker: str = ""
    states_fact: bool = False

    @property
    def line(self) -> str:
        label = f"{self.speaker}: " if self.speaker else ROLE_NAMES[language_of(self.text)][self.role]
        return label + " ".join(self.text.split())


def write_summary(sentences: Sequence[Sentence], llm: Llm | None) -> tuple[str, list[Sentence]]:
    """About a tenth of the sentences' tokens, and the sentences that it rests on. Empty where nothing is said."""
    budget = min(math.ceil(SHARE * sum(count_tokens(sentence.text) for sentence in sentences)), MAX_TOKENS)

    def fewer(chosen: list[Sentence]) -> list[list[Sentence]]:
        half = sum(count_tokens(sentence.line) for sentence in chosen) // 2
        return [key_sentences(sentences, half)] if half > budget and len(chosen) > 1 else []

    if llm and (most := key_sentences(sentences, LLM_INPUT_TOKENS)):
        ((chosen, text),) = ask_in_parts(partial(_ask, llm, budget), most, fewer)
        if text:
            return text, chosen
    chosen = key_sentences(sentences, budget)
    return "\n".join(sentence.line for sentence in chosen), chosen


def _ask(llm: Llm, budget: int, chosen: Sequence[Sentence]) -> str:
    lines = [sentence.line for sentence in chosen]
    text = llm.ask(INSTRUCTIONS, {"max_tokens": budget, "conversation": lines}, Summary).summary.strip()
    if not text:
        raise BadReply("The LLM's summary is empty.")
    if language_of(text) not in {language_of(sentence.text) for sentence in chosen}:
        raise BadReply("The LLM's summary is not in the conversation's language.")
    return mask_credentials(_shortened(text, budget * LLM_OVERRUN))


def key_sentences(sentences: Sequence[Sentence], budget: int) -> list[Sentence]:
    """In their own order, the sentences that cover the most of the session's recurring terms for their tokens."""
    eligible = list(filter(_is_informative, sentences))
    words = [frozenset(terms(sentence.text)) for sentence in eligible]
    costs = [count_tokens(sentence.line) + 1 for sentence in eligible]
    counts = Counter(term for found in words for term in found)
    worth = {term: math.log1p(count) for term, count in counts.items()}
    weights = [_weight(sentence) / math.sqrt(cost) for sentence, cost in zip(eligible, costs, strict=True)]

    def gain(index: int) -> float:
        return weights[index] * math.fsum(worth[term] for term in words[index])

    # A gain only falls as terms are covered, so one that still leads when it is recomputed is the best.
    queue = [(-gain(index), index) for index in range(len(eligible))]
    heapq.heapify(queue)
    best = queue[0][1:] if queue else ()
    chosen: list[int] = []
    while queue:
        negated, index = heapq.heappop(queue)
        if costs[index] > budget:
            continue
        if (current := gain(index)) < -negated:
            heapq.heappush(queue, (-current, index))
            continue
        chosen.append(index)
        budget -= costs[index]
        worth |= {term: worth[term] / 4 for term in words[index]}
    return [eligible[index] for index in sorted(chosen or best)]


def _is_informative(sentence: Sentence) -> bool:
    if sentence.states_fact:
        return True
    return len(terms(sentence.text)) >= MIN_TERMS and not (is_filler(sentence.text) or sentence.text.startswith("```"))


def _weight(sentence: Sentence) -> float:
    if sentence.states_fact:
        return FACT_WEIGHT
    weight = 1 if sentence.role is Role.USER else OTHERS_WEIGHT
    return weight * QUESTION_WEIGHT if is_question(sentence.text) else weight


def _shortened(text: str, limit: float) -> str:
    end = tokens = 0
    for span in split_sentences(text):
        tokens += count_tokens(span.of(text))
        if end and tokens > limit:
            break
        end = span.end
    return text[:end]
