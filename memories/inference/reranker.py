"""A cross-encoder that reads a query and a text together."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memories.inference.graphs.manifest import Task
from memories.inference.runtime import load_graph, loaded_once, require_torch

# Bounds the cost of a pair, which grows faster than its length.
RERANKED_TOKENS = 256


class Reranker(Protocol):
    def score(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        """The log-odds that each text answers the query."""


class OnnxReranker:
    def __init__(self, name: str) -> None:
        self._graph = load_graph(name, Task.RERANK)

    def score(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        logits = self._graph.run_many([(query, text) for text in texts], RERANKED_TOKENS)
        return np.array([row[0] for row in logits], dtype=np.float32)


def get_reranker() -> Reranker:
    return _load(settings.RERANKER_MODEL)


@loaded_once
def _load(name: str) -> Reranker:
    if settings.INFERENCE_BACKEND == "torch":
        require_torch("MEMORYHUB_INFERENCE_BACKEND=torch")
        from memories.inference.torch_backend import TorchReranker

        return TorchReranker(name, RERANKED_TOKENS)
    return OnnxReranker(name)
