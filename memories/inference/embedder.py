"""Texts to unit vectors, with any sentence-transformers model."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil
from typing import Protocol

import numpy as np
from django.conf import settings
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memories.inference.runtime import Task, load_graph, loaded_once
from memories.language.spans import Span

Vectors = NDArray[np.float32]

# A piece cut out of a text can take a few more tokens than it did in place.
WINDOW_MARGIN = 4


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
        return np.array([self._unit(self._manifest.document_prompt + text) for text in texts], dtype=np.float32)

    def embed_query(self, text: str) -> Vectors:
        return self._unit(self._manifest.query_prompt + text)

    def windows(self, text: str) -> list[Span]:
        tokenizer = self._graph.tokenizer
        room = self._manifest.max_tokens - len(tokenizer.encode(self._manifest.document_prompt))
        return token_windows(text, tokenizer, room)

    def _unit(self, text: str) -> Vectors:
        vector = self._graph.run(text)
        unit: Vectors = vector / (np.linalg.norm(vector) or np.float32(1))
        return unit


def token_windows(text: str, tokenizer: Tokenizer, room: int) -> list[Span]:
    """Pieces of about equal length and at most `room` tokens, cut between words where there are words."""
    starts = [start for start, _ in tokenizer.encode(text, add_special_tokens=False).offsets]
    cuts, taken = [0], 0
    while len(starts) - taken > (room - WINDOW_MARGIN if taken else room):
        left = len(starts) - taken
        size = ceil(left / ceil(left / (room - WINDOW_MARGIN)))
        latest_first = range(taken + size, taken + size // 2, -1)
        taken = next((i for i in latest_first if " " in text[starts[i] - 1 : starts[i] + 1]), taken + size)
        cuts.append(starts[taken])
    return [Span(start, end) for start, end in pairwise([*sorted(set(cuts)), len(text)])]


def get_embedder(name: str | None = None) -> Embedder:
    """The configured model, or the one named. It is downloaded and exported first if need be."""
    return _load(name or settings.EMBEDDING_MODEL)


@loaded_once
def _load(name: str) -> Embedder:
    if settings.INFERENCE_BACKEND == "torch":
        from memories.inference.stock import TorchEmbedder

        return TorchEmbedder(name)
    return OnnxEmbedder(name)
