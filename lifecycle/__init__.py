"""What happens to memories after they are formed: maintenance, consolidation, deletion, export and backup.

Start with `maintenance.maintain.maintain_subject`.
"""
