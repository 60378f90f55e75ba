"""The HTTP API: authentication, errors, paging and routes.

Start with `routes.recall.recall_memories`.
"""
