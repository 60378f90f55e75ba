"""Extraction by the local model: a message is encoded, tagged, decoded into spans, and read as statements.

Start with `extractor.LocalExtractor`.
"""
