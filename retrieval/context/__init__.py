"""The context block: a recall, formatted for the head of a system prompt within a token budget.

Start with `build.build_context`.
"""
