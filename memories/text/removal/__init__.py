"""Takes out of a message what nobody said: our context block, base64 and a model's reasoning.

Start with `context_tag.without_context_blocks`.
"""
