"""Importing history from files: read records, convert each to observations, and store the new ones.

Start with `load.batches`, then `formats.read_record`.
"""
