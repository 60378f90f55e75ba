"""Sample data for `memoryhub demo`, sent through the real pipeline.

Start with `tell.tell_story`.
"""
