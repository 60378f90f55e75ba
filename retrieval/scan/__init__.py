"""Finds the memories that ranking weighs: all of a small subject, and a shortlist of a large one.

Start with `scan.scan_memories`.
"""
