"""Contradictions that wait for a person."""
