"""Low-rank adaptation: the base weights stay frozen, and each linear layer learns a change of low rank."""

import re
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch.nn.functional import linear

from memories.inference.building.checkpoint import DOWN, UP

_LAYER = re.compile(r"\.layer\.(\d+)\.")
# Several times faster on a CPU with bfloat16 instructions, and far slower on one without.
USE_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16", False))


class AdaptedLinear(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, base: torch.nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base
        self.down = torch.nn.Parameter(torch.randn(rank, base.in_features) / base.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(base.out_features, rank))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.flatten(end_dim=-2).to(self.base.weight.dtype)
        outputs = torch.addmm(self.base(rows), linear(rows, self.down), self.up.T)
        return outputs.unflatten(0, inputs.shape[:-1])


def add_adapters(model: Any, rank: int, first_layer: int) -> None:
    """Leave trainable only the head, and from `first_layer` on the low-rank changes and the norms."""
    model.requires_grad_(False)
    model.classifier.requires_grad_(True)
    for name, module in list(model.named_modules()):
        layer = _LAYER.search(name)
        is_adapted = int(layer[1]) >= first_layer if layer else "pooler" in name
        if isinstance(module, torch.nn.Linear) and (layer or is_adapted):
            module.to(torch.bfloat16 if USE_BFLOAT16 else torch.float32)
            if is_adapted:
                model.set_submodule(name, AdaptedLinear(module, rank))
        elif isinstance(module, torch.nn.LayerNorm) and is_adapted:
            module.requires_grad_(True)


def load_adapters(model: Any, path: Path) -> None:
    with torch.no_grad():
        for name, tensor in load_file(path).items():
            model.get_parameter(name).copy_(tensor)


def save_adapters(model: Any, path: Path, metadata: dict[str, str]) -> None:
    """In the format that `memories.inference.building.adapters.load_merged` reads."""
    tensors = {
        name: parameter.detach().to(torch.float16 if name.endswith((UP, DOWN)) else torch.float32).contiguous()
        for name, parameter in model.named_parameters()
        if parameter.requires_grad
    }
    save_file(tensors, path, metadata)
