"""A chat session's latest messages and its summary.

Start with `summarize.summarize_session`.
"""
