"""Training a relation model, and calibrating it on held-out pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from transformers import AutoConfig, AutoModelForSequenceClassification

from memories.inference.building.adapters import load_base
from memories.resolution.relations.relation import PAIR_TOKENS, RETIRING, Label
from memories.training.augment import unrelated_news, unrelated_pairs, vary_pairs
from memories.training.examples import LabelledMessage, Pair, in_share, is_validation
from memories.training.loop import Recipe, fit, predict
from memories.training.lora import add_adapters, load_adapters, save_adapters

# Where the base model was trained for entailment, each label starts from its nearest one there.
NEAREST_NLI_LABEL = {Label.SAME: "entailment", Label.REFINES: "neutral", Label.BOTH: "neutral"}
# In each epoch of a later stage, for each pair of the stages before it.
REPLAYED_SHARE, UNRELATED_NEWS_SHARE = 0.4, 0.2


@dataclass(frozen=True)
class EncodedPair:
    pair: Pair
    ids: list[int]


def train_classifier(
    recipe: Recipe, pairs: Sequence[Pair], messages: Sequence[LabelledMessage], path: Path, random: Random, share: float
) -> None:
    model, tokenizer = load_base(recipe.base, len(Label), recipe.layers, per_token=False)
    _start_from_entailment_head(model, recipe.base)
    add_adapters(model, recipe.rank, recipe.first_layer)
    training = _training(pairs, share)
    validation = encoded([one for one in pairs if is_validation(one.facts.earlier)], tokenizer)

    def examples_of_epoch() -> list[EncodedPair]:
        unrelated = unrelated_pairs(messages, int(recipe.unrelated_share * len(training)), random)
        return encoded(vary_pairs([*training, *unrelated], random), tokenizer)

    fit(model, recipe, examples_of_epoch, _loss, random)
    _finish(model, recipe, validation, path, f"from {len(training)} pairs")


def train_on_hard_pairs(
    recipe: Recipe,
    hard: Sequence[Pair],
    pairs: Sequence[Pair],
    messages: Sequence[LabelledMessage],
    path: Path,
    random: Random,
    share: float,
) -> None:
    """A later stage: the saved model goes on with hard pairs, and the unrelated news of a real profile."""
    model, tokenizer = load_base(recipe.base, len(Label), recipe.layers, per_token=False)
    add_adapters(model, recipe.rank, recipe.first_layer)
    load_adapters(model, path)
    wanted, ordinary = _training(hard, share), _training(pairs, share)
    sources = [one for one in messages if not is_validation(one.text)]

    def examples_of_epoch() -> list[EncodedPair]:
        replayed = random.sample(ordinary, int(REPLAYED_SHARE * len(ordinary)))
        unrelated = unrelated_news(sources, [*wanted, *ordinary], int(UNRELATED_NEWS_SHARE * len(ordinary)), random)
        return encoded(vary_pairs([*wanted, *replayed, *unrelated], random), tokenizer)

    fit(model, recipe, examples_of_epoch, _loss, random)
    validation = encoded([one for one in (*pairs, *hard) if is_validation(one.facts.earlier)], tokenizer)
    _finish(model, recipe, validation, path, f"after {len(wanted)} hard pairs")


def _training(pairs: Sequence[Pair], share: float) -> list[Pair]:
    return [one for one in pairs if not is_validation(one.facts.earlier) and in_share(one.facts.earlier, share)]


def _finish(model: Any, recipe: Recipe, validation: Sequence[EncodedPair], path: Path, stage: str) -> None:
    logits = torch.tensor([row.tolist() for row in predict(model, validation)])
    print(f"{path.stem}, {stage}:", _score(logits, validation), flush=True)
    _calibrate(model, logits, validation)
    save_adapters(model, path, {"base": recipe.base, "layers": str(recipe.layers), "output": "pair"})


def encoded(pairs: Sequence[Pair], tokenizer: Any) -> list[EncodedPair]:
    earlier, later = [one.facts.earlier for one in pairs], [one.facts.later for one in pairs]
    ids = tokenizer(earlier, later, truncation=True, max_length=PAIR_TOKENS)["input_ids"]
    return [EncodedPair(pair, row) for pair, row in zip(pairs, ids, strict=True)]


def _start_from_entailment_head(model: Any, base: str) -> None:
    rows = AutoConfig.from_pretrained(base).label2id
    if "entailment" in rows:
        head = AutoModelForSequenceClassification.from_pretrained(base).classifier
        chosen = [rows[NEAREST_NLI_LABEL.get(label, "contradiction")] for label in Label]
        model.classifier.load_state_dict({"weight": head.weight[chosen] / 2, "bias": head.bias[chosen] / 2})


def _targets(batch: Sequence[EncodedPair]) -> torch.Tensor:
    return torch.tensor([list(Label).index(one.pair.label) for one in batch])


def _loss(logits: torch.Tensor, batch: Sequence[EncodedPair]) -> torch.Tensor:
    return cross_entropy(logits, _targets(batch))


def _calibrate(model: Any, logits: torch.Tensor, validation: Sequence[EncodedPair]) -> None:
    """Temperature scaling, folded into the head, so that the model's probabilities can be read as chances."""
    temperature = min((step / 20 for step in range(10, 80)), key=lambda by: float(_loss(logits / by, validation)))
    with torch.no_grad():
        for parameter in model.classifier.parameters():
            parameter /= temperature


def _score(logits: torch.Tensor, validation: Sequence[EncodedPair]) -> dict[str, float]:
    """Per cent: right at the likeliest label; and the true changes found where 1 in 100 true facts would be retired."""
    targets = _targets(validation)
    retiring = [list(Label).index(label) for label in RETIRING]
    chances = logits.softmax(1)[:, retiring].sum(1)
    threshold = chances[targets == list(Label).index(Label.BOTH)].quantile(0.99)
    found = chances[torch.isin(targets, torch.tensor(retiring))] > threshold
    shares = {"right": logits.argmax(1) == targets, "changes found": found}
    return {name: round(100 * float(hits.float().mean()), 1) for name, hits in shares.items()}
