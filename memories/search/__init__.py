"""The search index: the terms, vectors and ranking features of each revision.

Start with `index.add`, which writes it, and `scan.read_entries`, which reads it.
"""
