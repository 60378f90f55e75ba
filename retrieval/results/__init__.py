"""Selects the memories to return, loads them, and explains the outcome.

Start with `selection.select`, then `collect.collect_results`.
"""
