"""Hooks for Claude Code: recall at the start of a session, and store at its end.

Start with `hook.handle`.
"""
