"""Backing up the database, and restoring it without bringing back what was deleted since.

Start with `file.back_up`, then `restore.restore`.
"""
