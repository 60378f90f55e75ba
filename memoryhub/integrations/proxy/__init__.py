"""A proxy for OpenAI's and Anthropic's APIs that adds recalled memories to a request and stores the new turn.

Start with `views.converse`. What differs between the APIs is in `apis`.
"""
