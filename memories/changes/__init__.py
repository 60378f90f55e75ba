"""The change feed: a writer records a change, `publish` numbers it, and a reader follows the numbers.

Start with `publish`, which says why no reader misses one.
"""
