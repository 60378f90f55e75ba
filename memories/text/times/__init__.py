"""Resolves time phrases, such as "last Friday", to dates.

Start with `phrases.find_times`.
"""
