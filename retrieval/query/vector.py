"""A query's vector: from the cache, from the embedder, or not at all."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from memories.inference.embedder import get_embedder
from memories.search.scan import QueryVector
from retrieval.cache import RequestCache, vector_key
from retrieval.query.understand import Query
from retrieval.trace import Stage, Trace

logger = logging.getLogger(__name__)

# It starts a thread only while all that it has are busy.
_THREADS = ThreadPoolExecutor(256, "embedding")


def start_embedding(
    query: Query, model: str, subject_ids: Sequence[int], cache: RequestCache, trace: Trace
) -> Callable[[], QueryVector]:
    """Embed in another thread, so that the caller can read PostgreSQL meanwhile. Call the result to wait for it."""
    key = vector_key(model, query.passages)
    with trace.timing(Stage.CACHE):
        (cached,) = cache.get([key])
        cache.count(hit=cached is not None)
    if cached:
        return lambda: np.frombuffer(cached, np.float32)
    embedding = _THREADS.submit(_embed, query, model)

    def wait() -> QueryVector:
        with trace.timing(Stage.EMBED):
            try:
                vector = embedding.result()
            except Exception:  # a model can fail in any way, and the words still find something
                logger.exception("The embedder failed")
                trace.degrade(Stage.EMBED)
                return None
        cache.put(key, vector.tobytes(), subject_ids)
        return vector

    return wait


def _embed(query: Query, model: str) -> NDArray[np.float32]:
    embedder = get_embedder(model)
    mixed = np.sum([weight * embedder.embed_query(text) for text, weight in query.passages], axis=0)
    vector: NDArray[np.float32] = (mixed / (np.linalg.norm(mixed) or 1)).astype(np.float32)
    return vector
