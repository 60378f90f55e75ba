"""A reader for each format of record that can be imported.

Start with `chat.read_chat`.
"""
