"""A learned linear map from a request's vector to where the memories lie that an answer to it must respect."""

from functools import cache

import numpy as np
from safetensors import safe_open

from memories.inference.embedder import Vectors
from memories.inference.fine_tuned import WEIGHTS

FILE = WEIGHTS / "request-map.safetensors"
MATRIX = "matrix"


def mapped(vector: Vectors, model: str) -> Vectors:
    """A unit vector. The map belongs to one embedder, so under any other the request stands for itself."""
    base, matrix = _load()
    if model != base:
        return vector
    moved: Vectors = vector @ matrix
    return moved / (np.linalg.norm(moved) or np.float32(1))


@cache
def _load() -> tuple[str, Vectors]:
    with safe_open(FILE, "numpy") as file:
        return file.metadata()["base"], file.get_tensor(MATRIX).astype(np.float32)
