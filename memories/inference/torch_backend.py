"""The models as sentence-transformers runs them: slower, but for any model and for a GPU."""

from collections.abc import Sequence
from threading import Lock

import numpy as np
import torch
from django.conf import settings
from numpy.typing import NDArray
from sentence_transformers import CrossEncoder, SentenceTransformer
from tokenizers import Tokenizer

from memories.inference.windows import token_windows
from memories.text.spans import Span

# For a model that does not say how much it reads.
DEFAULT_TOKENS = 256


class TorchEmbedder:
    def __init__(self, name: str) -> None:
        torch.set_num_threads(settings.INFERENCE_THREADS)
        self.name = name
        self._model = SentenceTransformer(name, device=settings.INFERENCE_DEVICE or None)
        self._lock = Lock()  # the model's tokenizer changes its own truncation as it goes
        source = getattr(self._model.tokenizer, "backend_tokenizer", self._model.tokenizer)
        self._tokenizer = Tokenizer.from_str(source.to_str())
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with self._lock:
            return np.asarray(self._model.encode_document(list(texts), normalize_embeddings=True), dtype=np.float32)

    def embed_query(self, text: str) -> NDArray[np.float32]:
        with self._lock:
            return np.asarray(self._model.encode_query(text, normalize_embeddings=True), dtype=np.float32)

    def windows(self, text: str) -> list[Span]:
        prompt = self._tokenizer.encode(self._model.prompts.get("document") or "")
        return token_windows(text, self._tokenizer, (self._model.max_seq_length or DEFAULT_TOKENS) - len(prompt))


class TorchReranker:
    def __init__(self, name: str, max_tokens: int) -> None:
        torch.set_num_threads(settings.INFERENCE_THREADS)
        self._model = CrossEncoder(name, max_length=max_tokens, device=settings.INFERENCE_DEVICE or None)
        self._lock = Lock()

    def score(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        with self._lock:
            logits = self._model.predict([(query, text) for text in texts], activation_fn=torch.nn.Identity())
        return np.asarray(logits, dtype=np.float32)
