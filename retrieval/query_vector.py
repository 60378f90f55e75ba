"""A query's vector: from the cache, from the embedder, or not at all."""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memories.inference.embedder import get_embedder
from retrieval.cache import RequestCache, vector_key
from retrieval.trace import Stage, Trace
from retrieval.understand import Query

logger = logging.getLogger(__name__)


def query_vector(
    query: Query, model: str, subject_ids: Sequence[int], cache: RequestCache, trace: Trace
) -> NDArray[np.float32] | None:
    key = vector_key(subject_ids, model, query.passages)
    with trace.timing(Stage.CACHE):
        (cached,) = cache.get([key])
        cache.count(hit=cached is not None)
    if cached:
        return np.frombuffer(cached, np.float32)
    with trace.timing(Stage.EMBED):
        try:
            embedder = get_embedder(model)
            mixed = np.sum([weight * embedder.embed_query(text) for text, weight in query.passages], axis=0)
        except Exception:  # a model can fail in any way, and the words still find something
            logger.exception("The embedder failed")
            trace.degrade(Stage.EMBED)
            return None
    vector: NDArray[np.float32] = (mixed / (np.linalg.norm(mixed) or 1)).astype(np.float32)
    cache.put(key, vector.tobytes(), subject_ids)
    return vector
