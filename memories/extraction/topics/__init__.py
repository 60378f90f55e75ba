"""A project's own topics: those that it files facts under, and those that it never keeps.

Start with `matching.with_own_topics`, then `screening.screen`.
"""
