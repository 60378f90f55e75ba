"""Editing and merging memories, and the profile."""
