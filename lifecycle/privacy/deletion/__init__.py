"""Deleting a memory or an observation for good, and redacting its words wherever else they are stored.

Start with `delete.delete_memory`.
"""
