"""Background jobs that expire, merge, archive and reprocess memories, and apply retention periods.

Start with `maintain.maintain_subject`.
"""
