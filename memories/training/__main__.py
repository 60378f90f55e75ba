"""`make train`: rebuild the shipped weights from the labelled examples, on a CPU."""

import argparse
from dataclasses import replace
from pathlib import Path
from random import Random

import torch
import transformers

from memories.inference.fine_tuned import WEIGHTS, FineTuned
from memories.inference.request_map import FILE as REQUEST_MAP
from memories.training.classifier import train_classifier, train_on_hard_pairs
from memories.training.examples import DATA, in_share, is_validation, read_messages, read_pairs, read_requests
from memories.training.extractor import train_extractor
from memories.training.loop import Recipe
from memories.training.request_map import train_request_map
from memories.training.stages import Curriculum

SMALL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LARGE = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
ENTAILMENT = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
RECIPES = {
    FineTuned.EXTRACTOR: Recipe(
        LARGE, layers=10, rank=32, first_layer=2, epochs=3, learning_rate=3.5e-4, batch_size=16
    ),
    FineTuned.RELATION_SMALL: Recipe(
        SMALL, layers=8, rank=24, first_layer=0, epochs=2, learning_rate=8e-4, unrelated_share=0.4
    ),
    FineTuned.RELATION_LARGE: Recipe(
        ENTAILMENT, rank=16, first_layer=3, epochs=2, learning_rate=6e-4, unrelated_share=0.06
    ),
}
SECOND_STAGE = replace(RECIPES[FineTuned.EXTRACTOR], epochs=4)
THIRD_STAGE = replace(SECOND_STAGE, epochs=3, learning_rate=3e-4)
# Of a relation model's first stage.
SECOND_STAGE_RATE, THIRD_STAGE_RATE = 0.7, 0.5


def main() -> None:
    parser = argparse.ArgumentParser(prog="make train ARGS=", description=__doc__)
    names = [*map(str, RECIPES), REQUEST_MAP.stem]
    parser.add_argument("--model", action="append", choices=names, help="train only this one; may be repeated")
    parser.add_argument("--share", type=float, default=1.0, help="use this share of the data, for a learning curve")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--into", type=Path, default=WEIGHTS, help="the folder for the weights")
    options = parser.parse_args()

    transformers.logging.set_verbosity_error()
    options.into.mkdir(parents=True, exist_ok=True)
    for name in options.model or names:
        torch.manual_seed(options.seed)
        path = options.into / f"{name}.safetensors"
        if name == REQUEST_MAP.stem:
            train_request_map(SMALL, read_requests(), path, options.share)
        else:
            train = _extractor if name == FineTuned.EXTRACTOR else _relations
            train(RECIPES[FineTuned(name)], path, options.seed, options.share)


def _extractor(recipe: Recipe, path: Path, seed: int, share: float) -> None:
    folders = [read_messages(DATA / folder) for folder in ("messages", "hard_messages", "everyday_messages")]
    held_out = [one for one in folders[0] if is_validation(one.text)]
    ordinary, hard, everyday = (
        [one for one in messages if not is_validation(one.text) and in_share(one.text, share)] for messages in folders
    )
    curriculum = Curriculum(
        ordinary, hard, everyday, [one for one in read_pairs() if in_share(one.facts.earlier, share)]
    )
    train_extractor(recipe, curriculum.first, held_out, path, Random(seed), first=True)
    train_extractor(SECOND_STAGE, curriculum.second, held_out, path, Random(seed), first=False)
    train_extractor(THIRD_STAGE, curriculum.third, held_out, path, Random(seed), first=False)


def _relations(recipe: Recipe, path: Path, seed: int, share: float) -> None:
    messages, pairs = read_messages(), read_pairs()
    train_classifier(recipe, pairs, messages, path, Random(seed), share)
    slower = replace(recipe, learning_rate=recipe.learning_rate * SECOND_STAGE_RATE)
    messages += read_messages(DATA / "hard_messages")
    hard = read_pairs(DATA / "hard_pairs")
    train_on_hard_pairs(slower, hard, pairs, messages, path, Random(seed), share)
    slowest = replace(recipe, learning_rate=recipe.learning_rate * THIRD_STAGE_RATE)
    everyday = read_pairs(DATA / "everyday_pairs")
    train_on_hard_pairs(slowest, everyday, [*pairs, *hard], messages, path, Random(seed), share)


if __name__ == "__main__":
    main()
