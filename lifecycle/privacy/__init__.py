"""Forgetting (reversible), deletion and erasure (final), and the ledger from which a restore repeats them.

Start with `forget.forget_memory`, then `deletion.delete.delete_memory`.
"""
