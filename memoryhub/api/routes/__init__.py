"""The API's routes. Each parses its input, calls a service function and renders the result.

Start with `observations.create_observation`.
"""
