"""The training loop that all the models share."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Protocol, TypeVar

import torch

from memories.training.lora import USE_BFLOAT16

WARM_UP = 0.06
# The head starts from nothing, so it learns faster than the rest.
HEAD_RATE = 5
# Few distinct shapes, since the CPU's kernels are compiled for each.
LENGTH_STEP = 4


@dataclass(frozen=True)
class Recipe:
    base: str
    rank: int
    first_layer: int
    epochs: int
    learning_rate: float
    batch_size: int = 32
    # Keep only this many of the base model's layers.
    layers: int = 12
    # For a relation model: pairs of unrelated facts to add, for each labelled pair.
    unrelated_share: float = 0


class Encoded(Protocol):
    @property
    def ids(self) -> list[int]: ...


Example = TypeVar("Example", bound=Encoded)


def fit(
    model: Any,
    recipe: Recipe,
    examples_of_epoch: Callable[[], Sequence[Example]],
    loss_of: Callable[[torch.Tensor, Sequence[Example]], torch.Tensor],
    random: Random,
) -> None:
    # The fused attention is several times slower in bfloat16 on short texts.
    model.set_attn_implementation("eager")
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    head = set(model.classifier.parameters())
    groups = [
        {"params": [one for one in trained if one not in head], "peak": recipe.learning_rate},
        {"params": [one for one in trained if one in head], "peak": HEAD_RATE * recipe.learning_rate},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    # Dropout stays off: on a CPU its random numbers take a third of the time, and each epoch's variants do its work.
    model.eval()
    for epoch in range(recipe.epochs):
        started, total = time.process_time(), 0.0
        examples = list(examples_of_epoch())
        random.shuffle(examples)
        batches = _batches(sorted(examples, key=_padded_length), recipe.batch_size)
        random.shuffle(batches)
        for number, batch in enumerate(batches):
            progress = (epoch + (number + 0.5) / len(batches)) / recipe.epochs
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
            loss = loss_of(_logits(model, batch), batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            total += loss.item()
        seconds = time.process_time() - started
        print(f"epoch {epoch + 1}: loss {total / len(batches):.3f}, {seconds:.0f} s of CPU", file=sys.stderr)


def predict(model: Any, examples: Sequence[Encoded]) -> list[Any]:
    """The logits of each example, as NumPy arrays."""
    order = sorted(range(len(examples)), key=lambda number: len(examples[number].ids))
    logits: dict[int, Any] = {}
    with torch.no_grad():
        for start in range(0, len(order), 64):
            numbers = order[start : start + 64]
            logits.update(zip(numbers, _logits(model, [examples[number] for number in numbers]).numpy(), strict=True))
    return [logits[number] for number in range(len(examples))]


def _padded_length(example: Encoded) -> int:
    return -(-len(example.ids) // LENGTH_STEP) * LENGTH_STEP


def _batches(examples: Sequence[Example], size: int) -> list[Sequence[Example]]:
    return [examples[start : start + size] for start in range(0, len(examples), size)]


def _logits(model: Any, batch: Sequence[Encoded]) -> torch.Tensor:
    length = max(map(_padded_length, batch))
    ids = torch.tensor([one.ids + [model.config.pad_token_id] * (length - len(one.ids)) for one in batch])
    mask = torch.arange(length) < torch.tensor([len(one.ids) for one in batch])[:, None]
    with torch.autocast("cpu", torch.bfloat16, enabled=USE_BFLOAT16):
        return model(input_ids=ids, attention_mask=mask.long()).logits.float()
