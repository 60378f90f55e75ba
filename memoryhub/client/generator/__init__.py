"""Writes the typed parts of the Python and TypeScript clients from the API's schema. `make clients` runs it.

Start with `files.generated_files`. It is in no distribution.
"""
