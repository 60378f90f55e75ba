"""A model's weights, read from the model hub's files, with our fine-tuned changes merged in."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file

from memories.inference.graphs.manifest import Output

Weights = NDArray[np.float32]

# In one of our files, a weight is stored whole under its name, or a layer's change as the product of these matrices.
UP, DOWN = ".up", ".down"
# To DeBERTa, tokens that lie further apart count as this far apart.
FARTHEST = 48
# A model with a head has this before the names of its encoder's weights.
_ENCODER_PREFIX = re.compile(r"^(?:bert|roberta|deberta)\.")
_WORDS_AT_ONCE = 4096


@dataclass
class Checkpoint:
    base: str
    changes: dict[str, Weights] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.config: dict[str, Any] = json.loads(self.file("config.json").read_bytes())
        self._tensors = cast(Any, safe_open(self.file("model.safetensors"), "np"))
        self._names = {_plain(name): name for name in self._tensors.keys()}  # noqa: SIM118

    def file(self, name: str) -> Path:
        return Path(hf_hub_download(self.base, name))

    def __getitem__(self, name: str) -> Weights:
        if name in self.changes:
            return self.changes[name]
        weights: Weights = self._tensors.get_tensor(self._names[name]).astype(np.float32, copy=False)
        layer = name.removesuffix(".weight")
        if layer + UP in self.changes:
            return weights + self.changes[layer + UP] @ self.changes[layer + DOWN]
        return weights

    def word_vectors(self) -> Iterator[Weights]:
        table = self._tensors.get_slice(self._names["embeddings.word_embeddings.weight"])
        size = table.get_shape()[0]
        for start in range(0, size, _WORDS_AT_ONCE):
            yield table[start : min(start + _WORDS_AT_ONCE, size)].astype(np.float32)


def load_fine_tuned(path: Path) -> tuple[Checkpoint, Output]:
    with safe_open(path, "np") as file:
        metadata = file.metadata()
    changes = {_plain(name): tensor.astype(np.float32) for name, tensor in load_file(path).items()}
    checkpoint = Checkpoint(metadata["base"], changes)
    checkpoint.config["num_hidden_layers"] = int(metadata["layers"])
    return checkpoint, Output.EACH_TOKEN if metadata["output"] == "token" else Output.FIRST_TOKEN


def _plain(name: str) -> str:
    return _ENCODER_PREFIX.sub("", name)
