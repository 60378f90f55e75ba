"""Reads untrusted files in bounded memory: imports, exports and evaluation sets.

Start with `json_reader.JsonReader`.
"""
