"""Finding the lasting statements in what people say, with the local model or an LLM, and storing them as candidates.

Read `candidates.store_candidates` first; `findings.FactExtractor` is the seam to the models.
"""
