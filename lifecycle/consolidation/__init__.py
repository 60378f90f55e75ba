"""Deriving a pattern from similar episodes that happened on several occasions, and a procedure from tool calls.

Start with `consolidate.consolidate`.
"""
