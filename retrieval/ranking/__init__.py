"""Scores the scanned memories from weighted signals, and deduplicates them.

Start with `signals.measure`, then `rank.rank`. `retrieval.results.selection.select` calls the steps in order.
"""
