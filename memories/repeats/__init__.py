"""Finds where a fact's words were repeated, for deletion, forgetting and correction.

Start with `find.repeats_of`.
"""
