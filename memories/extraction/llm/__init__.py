"""Extraction by an LLM: what it is shown, the form of its reply, and the checks on that.

Start with `extractor.LlmExtractor`.
"""
