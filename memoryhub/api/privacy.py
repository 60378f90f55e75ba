"""Deletion, erasure and export."""
