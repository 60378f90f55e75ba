"""Our fine-tuned models in torch, for training and to check `building` against. Serving never imports this."""

from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification, AutoTokenizer

from memories.inference.building.checkpoint import DOWN, FARTHEST, UP


def load_base(name: str, outputs: int, layers: int, *, per_token: bool) -> tuple[Any, Any]:
    """The base model's first layers under an untrained head with this many outputs, and its tokenizer."""
    architecture = AutoModelForTokenClassification if per_token else AutoModelForSequenceClassification
    model = architecture.from_pretrained(
        name, num_labels=outputs, num_hidden_layers=layers, ignore_mismatched_sizes=True, dtype=torch.float32
    )
    if model.config.model_type == "deberta-v2":
        _shorten_relative_positions(model.deberta.encoder)
    return model, AutoTokenizer.from_pretrained(name)


def _shorten_relative_positions(encoder: Any) -> None:
    """DeBERTa scores each token against all 512 distances. Our pairs are short, and need only the nearest ones."""
    table = encoder.rel_embeddings.weight
    middle = len(table) // 2
    encoder.rel_embeddings = torch.nn.Embedding.from_pretrained(table[middle - FARTHEST : middle + FARTHEST].clone())
    for module in (encoder, *(layer.attention.self for layer in encoder.layer)):
        module.position_buckets, module.max_relative_positions, module.pos_ebd_size = -1, FARTHEST, FARTHEST


def load_merged(path: Path) -> tuple[Any, Any]:
    """The fine-tuned model and its tokenizer."""
    with safe_open(path, "pt") as file:
        metadata = file.metadata()
    changes = {name: tensor.float() for name, tensor in load_file(path).items()}
    model, tokenizer = load_base(
        metadata["base"],
        len(changes["classifier.bias"]),
        int(metadata["layers"]),
        per_token=metadata["output"] == "token",
    )
    with torch.no_grad():
        for name, tensor in changes.items():
            if name.endswith(UP):
                layer = name.removesuffix(UP)
                model.get_submodule(layer).weight.add_(tensor @ changes[layer + DOWN])
            elif not name.endswith(DOWN):
                model.get_parameter(name).copy_(tensor)
    return model.eval(), tokenizer
