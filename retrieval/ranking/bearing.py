"""The bearing signal: an answer to the request should respect this memory, though the two may share no topic."""

import numpy as np

from memories.inference.embedder import Vectors
from memories.inference.request_map import mapped
from memories.models import ActiveModel
from retrieval.query.understand import Query
from retrieval.ranking.candidates import Pool
from retrieval.ranking.matching import Values


def bearing(pool: Pool, query: Query, vector: Vectors | None, model: ActiveModel) -> Values:
    """On the scale of the similarity signal. A question about the past has none."""
    if vector is None or not query.is_task or not pool.vectors.size:
        return np.zeros(len(pool.candidates))
    scaled = (pool.vectors @ mapped(vector, model.name) - model.baseline) / (1 - model.baseline)
    return np.where(pool.vectors.any(axis=1), scaled, 0).astype(float)
