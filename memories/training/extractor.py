"""Training the extraction model, and scoring it on held-out messages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any

import torch
from tokenizers import Tokenizer
from torch.nn.functional import cross_entropy

from memories.extraction.local.decoding import decode
from memories.extraction.local.encoding import ModelInput, encode
from memories.extraction.local.labels import HEADS, OUTPUT_WIDTH, Act, Change, Mark, Tag
from memories.inference.building.adapters import load_base
from memories.text.spans import Span
from memories.training.examples import LabelledMessage
from memories.training.loop import Recipe, fit, predict
from memories.training.lora import add_adapters, load_adapters, save_adapters
from memories.training.stages import Stage
from memories.vocabulary import About, FactType, Topic

# The target that cross-entropy leaves out.
UNKNOWN = -100
SPAN_HEADS: dict[str, list[str]] = {
    "type": list(FactType),
    "topic": list(Topic),
    "about": list(About),
    "change": list(Change),
}
# A job and its employer are often told in one span.
WORK_TOPICS = (Topic.OCCUPATION, Topic.EMPLOYER)
LOSS_WEIGHTS = {
    "tag": 2.0,
    "mark": 1.0,
    "type": 0.5,
    "topic": 0.4,
    "about": 0.3,
    "change": 0.3,
    "act": 0.8,
    "states_fact": 0.7,
}


@dataclass(frozen=True)
class EncodedMessage:
    message: LabelledMessage
    input: ModelInput

    @property
    def ids(self) -> list[int]:
        return self.input.ids

    def tokens_in(self, span: Span) -> list[int]:
        """Their places among the message's tokens."""
        return [number for number, token in enumerate(self.input.offsets) if token.overlaps(span)]


def train_extractor(
    recipe: Recipe, stage: Stage, held_out: Sequence[LabelledMessage], path: Path, random: Random, *, first: bool
) -> None:
    """One stage. Each but the first goes on from the saved model, and learns side values too."""
    model, tokenizer = _adapted(recipe)
    if not first:
        load_adapters(model, path)
    fit(model, recipe, lambda: encoded(stage(random), tokenizer), partial(_loss, value_topics=not first), random)
    save_adapters(model, path, {"base": recipe.base, "layers": str(recipe.layers), "output": "token"})
    print(f"{path.stem}:", score_extractor(model, encoded(held_out, tokenizer)), flush=True)


def _adapted(recipe: Recipe) -> tuple[Any, Tokenizer]:
    model, source = load_base(recipe.base, OUTPUT_WIDTH, recipe.layers, per_token=True)
    tokenizer = source.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    add_adapters(model, recipe.rank, recipe.first_layer)
    return model, tokenizer


def encoded(messages: Sequence[LabelledMessage], tokenizer: Tokenizer) -> list[EncodedMessage]:
    every = (EncodedMessage(one, encode(one.text, one.context, tokenizer)) for one in messages)
    return [one for one in every if one.input.offsets]


def _loss(logits: torch.Tensor, batch: Sequence[EncodedMessage], *, value_topics: bool = False) -> torch.Tensor:
    """Tags and marks are learned for each token, a span's labels from its mean, and a message's from its own.

    With `value_topics`, each value's own words must tell its topic too, by which side values are found.
    """
    by_token = torch.cat([rows[one.input.message] for rows, one in zip(logits.unbind(), batch, strict=True)])
    targets: defaultdict[str, list[int]] = defaultdict(list)
    message_rows, span_rows = [], []
    topic_rows: list[Sequence[int]] = []
    for one in batch:
        first, count = len(targets["tag"]), len(one.input.offsets)
        tags: list[int] = [Tag.OUTSIDE] * count
        marks: list[int] = [Mark.NONE] * count
        if one.message.is_bare_fact:
            tags[:] = [Tag.BEGIN] + [Tag.INSIDE] * (count - 1)
            marks = [UNKNOWN] * count
        aside = {token for _, span in one.message.side_values for token in one.tokens_in(span)}
        for labelled in one.message.spans:
            if tokens := one.tokens_in(labelled.span):
                tags[tokens[0] : tokens[-1] + 1] = [Tag.BEGIN] + [Tag.INSIDE] * (tokens[-1] - tokens[0])
                span_rows.append(range(first + tokens[0], first + tokens[-1] + 1))
                topic_rows.append([first + token for token in tokens if token not in aside] or span_rows[-1])
                if one.message.lacks_side_values and labelled.topic in WORK_TOPICS:
                    marks[tokens[0] : tokens[-1] + 1] = [UNKNOWN] * len(tokens)
                for head, labels in SPAN_HEADS.items():
                    targets[head].append(labels.index(getattr(labelled, head)))
        for mark, span in one.message.marks:
            for token in one.tokens_in(span):
                marks[token] = mark
        for topic, span in _values_with_topics(one.message) if value_topics else ():
            if tokens := one.tokens_in(span):
                topic_rows.append([first + token for token in tokens])
                targets["topic"].append(list(Topic).index(topic))
        targets["tag"] += tags
        targets["mark"] += marks
        targets["act"].append(list(Act).index(one.message.act))
        targets["states_fact"].append(int(Tag.BEGIN in tags))
        message_rows.append(range(first, first + count))
        if one.message.topic:
            topic_rows.append(message_rows[-1])
            targets["topic"].append(list(Topic).index(one.message.topic))

    by_message, by_span = _means(by_token, message_rows), _means(by_token, span_rows)
    pooled = {"tag": by_token, "mark": by_token, "act": by_message, "states_fact": by_message}
    pooled["topic"] = _means(by_token, topic_rows)
    return sum(
        LOSS_WEIGHTS[head]
        * cross_entropy(pooled.get(head, by_span)[:, HEADS[head]], torch.tensor(wanted), label_smoothing=0.02)
        for head, wanted in targets.items()
        if max(wanted) > UNKNOWN
    )


def _values_with_topics(message: LabelledMessage) -> Iterator[tuple[Topic, Span]]:
    sides = {span: topic for topic, span in message.side_values}
    for labelled in message.spans:
        values = [span for mark, span in message.marks if mark is Mark.VALUE and span.overlaps(labelled.span)]
        yield from ((sides.get(span, labelled.topic), span) for span in values)


def _means(rows: torch.Tensor, groups: Sequence[Sequence[int]]) -> torch.Tensor:
    weights = torch.zeros(len(groups), len(rows))
    for number, group in enumerate(groups):
        weights[number, list(group)] = 1 / len(group)
    return weights @ rows


def score_extractor(model: Any, examples: Sequence[EncodedMessage]) -> dict[str, float]:
    """Per cent right. A span counts as found where a predicted one shares half of their joint length."""
    hits = defaultdict(list)
    for one, logits in zip(examples, predict(model, examples), strict=True):
        message = one.message
        tagged = decode(message.text, one.input.offsets, logits[one.input.message])
        spans = [span for span in tagged.spans if span.probability >= 0.5]
        hits["fact" if message.spans else "none"].append(bool(spans) == bool(message.spans))
        hits["plain" if message.act is Act.PLAIN else "other acts"].append(tagged.act is message.act)
        for labelled in message.spans:
            found = next((span for span in spans if _share_half(span.span, labelled.span)), None)
            hits["span"].append(found is not None)
            if labelled.type is FactType.SAFETY:
                hits["safety"].append(any(span.type is FactType.SAFETY for span in spans))
            for head in SPAN_HEADS if found else ():
                hits[head].append(getattr(found, head) is getattr(labelled, head))
    return {name: round(100 * mean(values), 1) for name, values in sorted(hits.items())}


def _share_half(one: Span, other: Span) -> bool:
    shared = min(one.end, other.end) - max(one.start, other.start)
    return 2 * shared >= max(one.end, other.end) - min(one.start, other.start)
