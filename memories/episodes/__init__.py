"""Splits an observation into episodes: short verbatim passages that can be recalled at once.

Start with `store.form_episodes`.
"""
