"""Texts to unit vectors, with any sentence-transformers model or an embeddings endpoint."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memories.inference.graphs.manifest import Task
from memories.inference.remote_embedder import PREFIX, RemoteEmbedder
from memories.inference.runtime import load_graph, loaded_once, require_torch
from memories.inference.windows import token_windows
from memories.text.spans import Span

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    name: str

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit row a text. A text's vector does not depend on the other texts."""

    def embed_query(self, text: str) -> Vectors:
        """One unit vector, with the prompt that the model wants before a query, if any."""

    def windows(self, text: str) -> list[Span]:
        """Consecutive pieces that cover the text, each of which the model reads whole."""


class OnnxEmbedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._graph = load_graph(name, Task.EMBED)
        self._manifest = self._graph.manifest

    def embed(self, texts: Sequence[str]) -> Vectors:
        return self._units(self._manifest.document_prompt, texts)

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self._units(self._manifest.query_prompt, [text])[0]
        return vector

    def windows(self, text: str) -> list[Span]:
        tokenizer = self._graph.tokenizer
        room = self._manifest.max_tokens - len(tokenizer.encode(self._manifest.document_prompt))
        return token_windows(text, tokenizer, room)

    def _units(self, prompt: str, texts: Sequence[str]) -> Vectors:
        vectors = self._graph.run_many([(prompt + text, None) for text in texts])
        return np.array([vector / (np.linalg.norm(vector) or 1) for vector in vectors], dtype=np.float32)


def get_embedder(name: str | None = None) -> Embedder:
    """The configured model, or the one named. It is downloaded and exported first if need be."""
    return _load(name or settings.EMBEDDING_MODEL)


@loaded_once
def _load(name: str) -> Embedder:
    if name.startswith(PREFIX):
        return RemoteEmbedder(name)
    if settings.INFERENCE_BACKEND == "torch":
        require_torch("MEMORYHUB_INFERENCE_BACKEND=torch")
        from memories.inference.torch_backend import TorchEmbedder

        return TorchEmbedder(name)
    return OnnxEmbedder(name)
