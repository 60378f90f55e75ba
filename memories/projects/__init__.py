"""Project administration: API keys, policy changes, job backlog and write metrics.

Start with `keys.create_key`.
"""
