"""Scores recall on labelled conversations, for `memoryhub evaluate`.

Start with `trial.ask`, then `scoring.report`.
"""
