"""The store and the write path."""
