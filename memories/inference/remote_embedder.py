"""Vectors from an OpenAI-compatible embeddings endpoint."""

from collections.abc import Sequence
from http import HTTPStatus

import httpx
import numpy as np
from django.conf import settings
from numpy.typing import NDArray
from pydantic import BaseModel, FiniteFloat, ValidationError

from memories.errors import JobError, Outage
from memories.inference.windows import byte_windows
from memories.text.spans import Span

# A model's name with this in front is the endpoint's.
PREFIX = "endpoint:"
# No tokenizer makes more tokens than bytes, so a window fits any model that reads 512.
WINDOW_BYTES = 500
# DashScope takes no more texts in one call.
BATCH_SIZE = 10
BATCH_SECONDS, QUERY_SECONDS = 60, 3
_BAD_INPUT = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)


class _Embedding(BaseModel):
    index: int
    embedding: list[FiniteFloat]


class _Reply(BaseModel):
    data: list[_Embedding]


class RemoteEmbedder:
    def __init__(self, name: str) -> None:
        if not settings.EMBEDDING_BASE_URL:
            raise Outage(f"the model {name} needs MEMORYHUB_EMBEDDING_BASE_URL")
        self.name = name
        base, key = httpx.URL(settings.EMBEDDING_BASE_URL), settings.EMBEDDING_API_KEY
        self._url = base.copy_with(path=f"{base.path.rstrip('/')}/embeddings")
        self._client = httpx.Client(headers={"Authorization": f"Bearer {key}"} if key else {})

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        batches = (texts[start : start + BATCH_SIZE] for start in range(0, len(texts), BATCH_SIZE))
        return np.array([row for batch in batches for row in self._call(batch, BATCH_SECONDS)], dtype=np.float32)

    def embed_query(self, text: str) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self._call([text], QUERY_SECONDS)[0]
        return vector

    def windows(self, text: str) -> list[Span]:
        return byte_windows(text, WINDOW_BYTES)

    def _call(self, texts: Sequence[str], timeout: float) -> NDArray[np.float32]:
        # An empty text is refused, and of a long one only the start is read, as a local model does.
        inputs = [text.encode()[:WINDOW_BYTES].decode(errors="ignore").strip() or "." for text in texts]
        body = {"model": self.name.removeprefix(PREFIX), "input": inputs, "encoding_format": "float"}
        try:
            reply = self._client.post(self._url, json=body, timeout=timeout)
        except httpx.HTTPError as error:
            raise Outage(f"the embeddings endpoint cannot be reached ({type(error).__name__})") from None
        if not reply.is_success:
            # Its own message may quote the text.
            refusal = JobError if reply.status_code in _BAD_INPUT else Outage
            raise refusal(f"the embeddings endpoint answered {reply.status_code}")
        try:
            rows = {row.index: row.embedding for row in _Reply.model_validate_json(reply.content).data}
            vectors = np.array([rows[number] for number in range(len(texts))], dtype=np.float32)
        except (ValidationError, KeyError, ValueError):
            raise Outage("the embeddings endpoint did not answer with one vector for each text") from None
        units: NDArray[np.float32] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
        return units
